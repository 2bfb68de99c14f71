import assert from "node:assert/strict";
import {
  CoreV1Api,
  CustomObjectsApi,
  type KubeConfig,
  KubernetesObjectApi,
  PatchStrategy,
  setHeaderOptions,
  type V1ConfigMap,
} from "@kubernetes/client-node";

const MERGE = setHeaderOptions("Content-Type", PatchStrategy.MergePatch);

export async function configMaps(config: KubeConfig, namespace: string): Promise<void> {
  const core = config.makeApiClient(CoreV1Api);
  const settings = { namespace, name: "settings" };
  const body: V1ConfigMap = { metadata: settings, data: { colour: "red" } };
  const created = await core.createNamespacedConfigMap({ namespace, body });
  assert.ok(created.metadata?.creationTimestamp instanceof Date);
  await assert.rejects(core.createNamespacedConfigMap({ namespace, body }), { code: 409 });

  await core.patchNamespacedConfigMap({
    ...settings,
    body: [{ op: "add", path: "/data/size", value: "large" }],
  });
  const merged = await core.patchNamespacedConfigMap(
    { ...settings, body: { data: { colour: null } } },
    MERGE,
  );
  assert.deepEqual(merged.data, { size: "large" });
  await assert.rejects(core.replaceNamespacedConfigMap({ ...settings, body: created }), { code: 409 });

  assert.equal((await core.deleteNamespacedConfigMap(settings)).status, "Success");
  await assert.rejects(core.readNamespacedConfigMap(settings), { code: 404 });
}

// This client finds the kind by discovery.
export async function serverSideApply(config: KubeConfig, namespace: string): Promise<void> {
  const objects = KubernetesObjectApi.makeApiClient(config);
  const apply = (manager: string, force: boolean): Promise<V1ConfigMap> => {
    const map = {
      apiVersion: "v1",
      kind: "ConfigMap",
      metadata: { namespace, name: "applied" },
      data: { manager },
    };
    return objects.patch(map, undefined, undefined, manager, force, PatchStrategy.ServerSideApply);
  };
  await apply("first", false);
  await assert.rejects(apply("second", false), { code: 409 });
  const owners = (await apply("second", true)).metadata?.managedFields?.map((entry) => entry.manager);
  assert.deepEqual(owners, ["second"]);
}

export async function customResource(config: KubeConfig, namespace: string): Promise<void> {
  const custom = config.makeApiClient(CustomObjectsApi);
  const widgets = { group: "clients.example.com", version: "v1", plural: "widgets", namespace };
  const create = (size: number): Promise<unknown> => {
    const body = {
      apiVersion: "clients.example.com/v1",
      kind: "Widget",
      metadata: { name: "a" },
      spec: { size },
    };
    return custom.createNamespacedCustomObject({ ...widgets, body });
  };
  await assert.rejects(create(30), { code: 422 });
  await create(1);
  await custom.patchNamespacedCustomObjectScale(
    { ...widgets, name: "a", body: { spec: { replicas: 2 } } },
    MERGE,
  );
  assert.deepEqual((await custom.listNamespacedCustomObject(widgets)).items[0].spec, { size: 2 });
}
