"""An example operator: it keeps a Secret with a random password for each Password."""

import base64
import secrets
import string
from http import HTTPStatus
from typing import Any

import kopf
from kubernetes import client, config

ALPHABET = string.ascii_letters + string.digits


@kopf.on.startup()
def configure(settings: kopf.OperatorSettings, **_: Any) -> None:
    config.load_config()
    settings.posting.enabled = False


@kopf.on.create("passwords.example.com", "v1", "passwords")
@kopf.on.update("passwords.example.com", "v1", "passwords", field="spec")
def keep_secret(body: kopf.Body, patch: kopf.Patch, **_: Any) -> None:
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
    patch.status["length"] = length
