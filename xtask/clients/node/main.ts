// Ordinary work with the official Node client. Takes a namespace and `api` or `exec`, and fails on any surprise.

import assert from "node:assert/strict";
import { KubeConfig } from "@kubernetes/client-node";
import { informer } from "./informer.ts";
import { leases } from "./leases.ts";
import { execAndLogs } from "./pods.ts";
import { configMaps, customResource, serverSideApply } from "./writes.ts";

type Check = (config: KubeConfig, namespace: string) => Promise<void>;

const PATIENCE_MILLISECONDS = 120_000;
const PARTS: Record<string, Check[]> = {
  api: [configMaps, serverSideApply, customResource, informer, leases],
  exec: [execAndLogs],
};

setTimeout(() => assert.fail("the checks did not end"), PATIENCE_MILLISECONDS).unref();
const [namespace, part] = process.argv.slice(2);
const config = new KubeConfig();
config.loadFromDefault();
for (const check of PARTS[part]) {
  await check(config, namespace);
}
