"""Ordinary work with the official Python client. Takes a namespace, and fails on any surprise."""

import sys
from collections.abc import Callable
from typing import TypeVar

from kubernetes import client, config, dynamic, watch

T = TypeVar("T")


def given(value: T | None) -> T:
    assert value is not None
    return value


def refusal(request: Callable[[], object]) -> int:
    """The status code of a request that must fail."""
    try:
        request()
    except client.ApiException as error:
        return int(error.status or 0)
    raise AssertionError("the request succeeded")


def config_maps(namespace: str) -> None:
    core = client.CoreV1Api()
    start = given(core.list_namespaced_config_map(namespace).metadata).resource_version
    settings = client.V1ConfigMap(metadata=client.V1ObjectMeta(name="settings"), data={"colour": "red"})
    created = core.create_namespaced_config_map(namespace, settings)
    assert given(given(created.metadata).creation_timestamp).tzinfo is not None
    assert refusal(lambda: core.create_namespaced_config_map(namespace, settings)) == 409

    patched = core.patch_namespaced_config_map("settings", namespace, {"data": {"size": "large"}})
    assert patched.data == {"colour": "red", "size": "large"}, patched
    assert refusal(lambda: core.replace_namespaced_config_map("settings", namespace, created)) == 409
    core.delete_namespaced_config_map("settings", namespace)
    assert refusal(lambda: core.read_namespaced_config_map("settings", namespace)) == 404

    events = watch.Watch().stream(
        core.list_namespaced_config_map, namespace, resource_version=start, timeout_seconds=1
    )
    seen = [(event["type"], len(event["object"].data)) for event in events]
    assert seen == [("ADDED", 1), ("MODIFIED", 2), ("DELETED", 2)], seen


def deployments(namespace: str) -> None:
    """The client's models refuse an answer that lacks a required field or has one of the wrong type."""
    apps = client.AppsV1Api()
    labels = {"app": "web"}
    template = client.V1PodTemplateSpec(
        metadata=client.V1ObjectMeta(labels=labels),
        spec=client.V1PodSpec(containers=[client.V1Container(name="web", image="web:1")]),
    )
    spec = client.V1DeploymentSpec(selector=client.V1LabelSelector(match_labels=labels), template=template)
    web = client.V1Deployment(metadata=client.V1ObjectMeta(name="web"), spec=spec)
    created = apps.create_namespaced_deployment(namespace, web)
    assert given(created.spec.template.spec).containers[0].image_pull_policy == "IfNotPresent", created
    scale = apps.patch_namespaced_deployment_scale("web", namespace, {"spec": {"replicas": 3}})
    assert given(scale.status).selector == "app=web", scale
    listed = apps.list_namespaced_deployment(namespace).items
    assert [(item.spec.replicas, given(item.metadata).generation) for item in listed] == [(3, 2)], listed


def discovery(namespace: str, cache_file: str) -> None:
    version = client.VersionApi().get_code()
    assert version.git_version.startswith(f"v{version.major}.{version.minor}."), version
    api = dynamic.DynamicClient(client.ApiClient(), cache_file=cache_file)
    leases = api.resources.get(api_version="coordination.k8s.io/v1", kind="Lease")
    lease = {
        "apiVersion": "coordination.k8s.io/v1",
        "kind": "Lease",
        "metadata": {"name": "leader"},
        "spec": {"holderIdentity": "me"},
    }
    applied = leases.server_side_apply(body=lease, namespace=namespace, field_manager="python")
    assert [entry.manager for entry in applied.metadata.managedFields] == ["python"], applied


if __name__ == "__main__":
    config.load_kube_config()
    config_maps(sys.argv[1])
    deployments(sys.argv[1])
    discovery(sys.argv[1], cache_file=f"{sys.argv[1]}-discovery.json")
