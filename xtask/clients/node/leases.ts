// The client has no helper for leader election, so this makes an election's requests itself.

import assert from "node:assert/strict";
import { CoordinationV1Api, type KubeConfig, type V1Lease, V1MicroTime } from "@kubernetes/client-node";

// Of two candidates one makes the Lease, and of two that take it over from the same version one succeeds.
export async function leases(config: KubeConfig, namespace: string): Promise<void> {
  const api = config.makeApiClient(CoordinationV1Api);
  const name = "leader";
  const renewTime = new V1MicroTime();
  const elect = async (claim: (spec: V1Lease["spec"]) => Promise<V1Lease>): Promise<V1Lease> => {
    const claims = ["first", "second"].map((holderIdentity) => claim({ holderIdentity, renewTime }));
    const outcomes = await Promise.allSettled(claims);
    const refusals = outcomes.flatMap((outcome) =>
      outcome.status === "rejected" ? [outcome.reason.code] : [],
    );
    assert.deepEqual(refusals, [409]);
    const stored = await api.readNamespacedLease({ namespace, name });
    assert.deepEqual(stored, await Promise.any(claims));
    // The client leaves this time as text, whatever its type says.
    assert.equal(stored.spec?.renewTime, renewTime.toISOString());
    return stored;
  };

  const held = await elect((spec) =>
    api.createNamespacedLease({ namespace, body: { metadata: { name }, spec } }),
  );
  const { metadata } = await api.replaceNamespacedLease({ namespace, name, body: { ...held, spec: {} } });
  await elect((spec) => api.replaceNamespacedLease({ namespace, name, body: { metadata, spec } }));
}
