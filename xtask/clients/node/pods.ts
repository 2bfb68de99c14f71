import assert from "node:assert/strict";
import { PassThrough } from "node:stream";
import { text } from "node:stream/consumers";
import { Exec, type KubeConfig, Log, type V1Status } from "@kubernetes/client-node";

// `pods.yaml` says what these pods answer.
export async function execAndLogs(config: KubeConfig, namespace: string): Promise<void> {
  const exec = async (pod: string): Promise<(string | undefined)[]> => {
    const [stdout, stderr] = [new PassThrough(), new PassThrough()];
    const ending = Promise.withResolvers<V1Status>();
    await new Exec(config).exec(namespace, pod, pod, "ls", stdout, stderr, null, false, ending.resolve);
    const { status, details } = await ending.promise;
    return [await text(stdout.end()), await text(stderr.end()), status, details?.causes?.[0].message];
  };
  assert.deepEqual(await exec("shell"), ["hello\n", "", "Success", undefined]);
  assert.deepEqual(await exec("broken"), ["out\n", "err\n", "Failure", "1"]);

  const log = new PassThrough();
  await new Log(config).log(namespace, "shell", "shell", log, { tailLines: 1 });
  assert.equal(await text(log), "second\n");
}
