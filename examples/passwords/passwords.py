"""An example operator: it keeps a Secret with a random password for each Password."""

import base64
import itertools
import secrets
import string
import time
from collections.abc import Callable
from http import HTTPStatus
from typing import Any

import kopf
from kubernetes import client, config
from urllib3.exceptions import HTTPError

GROUP, VERSION, PLURAL = "passwords.example.com", "v1", "passwords"
ALPHABET = string.ascii_letters + string.digits
RETRY_SECONDS = 5


@kopf.on.startup()
def configure(settings: kopf.OperatorSettings, **_: Any) -> None:
    config.load_config()
    settings.posting.enabled = False
    settings.networking.error_backoffs = itertools.repeat(RETRY_SECONDS)


@kopf.on.event(GROUP, VERSION, PLURAL)
@kopf.on.event("", "v1", "secrets")
def keep_secret(body: kopf.Body, logger: kopf.Logger, **_: Any) -> None:
    """A Password and its Secret have the same name. kopf does not retry event handlers, so this does."""
    while True:
        try:
            return reconcile(body["metadata"]["name"], body["metadata"]["namespace"])
        except (client.ApiException, HTTPError) as error:
            logger.warning("trying again in %s s: %s", RETRY_SECONDS, error)
            time.sleep(RETRY_SECONDS)


def reconcile(name: str, namespace: str) -> None:
    core, custom = client.CoreV1Api(), client.CustomObjectsApi()
    wanted = unless_missing(custom.get_namespaced_custom_object, GROUP, VERSION, namespace, PLURAL, name)
    if wanted is None or "deletionTimestamp" in wanted["metadata"]:
        return
    length: int = wanted["spec"]["length"]
    password = "".join(secrets.choice(ALPHABET) for _ in range(length))
    secret: Any = {"metadata": {"name": name}, "stringData": {"password": password}}
    kopf.append_owner_reference(secret, owner=wanted)

    stored = unless_missing(core.read_namespaced_secret, name, namespace)
    if stored is None:
        core.create_namespaced_secret(namespace, secret)
    elif len(base64.b64decode((stored.data or {}).get("password", ""))) != length:
        # A password may be in use, so of two reconciles that both find it wrong only one may replace it.
        secret["metadata"]["resourceVersion"] = stored.metadata.resource_version
        core.patch_namespaced_secret(name, namespace, secret)

    if wanted.get("status") != {"length": length}:
        wanted["status"] = {"length": length}
        custom.replace_namespaced_custom_object_status(GROUP, VERSION, namespace, PLURAL, name, wanted)


def unless_missing(read: Callable[..., Any], *path: str) -> Any:
    try:
        return read(*path)
    except client.ApiException as error:
        if error.status == HTTPStatus.NOT_FOUND:
            return None
        raise
