import assert from "node:assert/strict";
import { EventEmitter, on } from "node:events";
import { CoreV1Api, type KubeConfig, makeInformer, type V1ConfigMap } from "@kubernetes/client-node";

export async function informer(config: KubeConfig, namespace: string): Promise<void> {
  const core = config.makeApiClient(CoreV1Api);
  const labelSelector = "watched=yes";
  const map = (colour: string): V1ConfigMap => ({
    metadata: { name: "watched", labels: { watched: "yes" } },
    data: { colour },
  });
  const list = () => core.listNamespacedConfigMap({ namespace, labelSelector });
  const maps = makeInformer(config, `/api/v1/namespaces/${namespace}/configmaps`, list, labelSelector);

  const heard = new EventEmitter();
  const events = on(heard, "event");
  const expectNext = async (event: string): Promise<void> =>
    assert.deepEqual((await events.next()).value, [event]);
  for (const verb of ["add", "update", "delete"] as const) {
    maps.on(verb, (object) => heard.emit("event", `${verb} ${object.data?.colour}`));
  }
  maps.on("error", (error) => heard.emit("event", `error ${error}`));

  await core.createNamespacedConfigMap({ namespace, body: map("red") });
  await maps.start();
  await expectNext("add red");
  await core.replaceNamespacedConfigMap({ namespace, name: "watched", body: map("blue") });
  await expectNext("update blue");
  assert.equal(maps.get("watched", namespace)?.data?.colour, "blue");
  await core.deleteNamespacedConfigMap({ namespace, name: "watched" });
  await expectNext("delete blue");
  await maps.stop();
}
