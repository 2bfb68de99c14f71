"""Runs a command in a pod with the official Python client, which speaks v4 over a WebSocket."""

import sys

from kubernetes import client, config, stream

config.load_kube_config()
process = stream.stream(
    client.CoreV1Api().connect_get_namespaced_pod_exec,
    "broken",
    sys.argv[1],
    command=["ls"],
    stdout=True,
    stderr=True,
    _preload_content=False,
)
process.run_forever(timeout=60)
outcome = (process.read_stdout(), process.read_stderr(), process.returncode)
assert outcome == ("out\n", "err\n", 1), outcome
