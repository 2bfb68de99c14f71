"""Reaches Redis through the official Python client, which forwards ports over a WebSocket."""

from kubernetes import client, config, stream

config.load_kube_config()
forward = stream.portforward(
    client.CoreV1Api().connect_get_namespaced_pod_portforward,
    "cache",
    "default",
    ports="6379,81",
)
redis = forward.socket(6379)
redis.sendall(b"PING\r\n")
assert redis.recv(7) == b"+PONG\r\n"
assert forward.socket(81).recv(1) == b""
assert "refused" in forward.error(81), forward.error(81)
