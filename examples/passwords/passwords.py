"""An example operator: it keeps a Secret with a random password for each Password."""

import base64
import itertools
import secrets
import string
from http import HTTPStatus
from typing import Any

import kopf
from kubernetes import client, config

GROUP, VERSION, PLURAL = "passwords.example.com", "v1", "passwords"
ALPHABET = string.ascii_letters + string.digits


@kopf.on.startup()
def configure(settings: kopf.OperatorSettings, **_: Any) -> None:
    config.load_config()
    settings.posting.enabled = False
    # Once kopf's retries of its own writes run out, it leaves the object alone until that changes again.
    settings.networking.error_backoffs = itertools.repeat(5)


@kopf.on.create(GROUP, VERSION, PLURAL)
@kopf.on.update(GROUP, VERSION, PLURAL, field="spec")
def keep_secret(body: kopf.Body, **_: Any) -> None:
    """Safe to repeat: kopf calls it again if the operator dies before the result is recorded."""
    core, name, namespace = client.CoreV1Api(), body["metadata"]["name"], body["metadata"]["namespace"]
    length: int = body.spec["length"]
    password = "".join(secrets.choice(ALPHABET) for _ in range(length))
    secret: Any = {"metadata": {"name": name}, "stringData": {"password": password}}
    kopf.append_owner_reference(secret, owner=body)
    try:
        core.create_namespaced_secret(namespace, secret)
    except client.ApiException as error:
        if error.status != HTTPStatus.CONFLICT:
            raise
        # A password that may be in use is replaced only if its length is wrong.
        stored = core.read_namespaced_secret(name, namespace).data or {}
        if len(base64.b64decode(stored.get("password", ""))) != length:
            core.patch_namespaced_secret(name, namespace, {"stringData": secret["stringData"]})
    # Not through kopf's `patch.status`: kopf records the change as handled first, and a crash would lose the status.
    status = {"status": {"length": length}}
    client.CustomObjectsApi().patch_namespaced_custom_object_status(
        GROUP, VERSION, namespace, PLURAL, name, status
    )
