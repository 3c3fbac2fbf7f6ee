import { join } from "node:path";
import { vi } from "vitest";
import { startService } from "../../src/cli/service/service.js";
import { DEFAULT_RETENTION } from "../../src/core/retention.js";
import { Reconciler } from "../../src/reconciler/reconciler.js";
import { newStoreLocation } from "./stores.js";

export const quiet = { info() {}, warn() {}, error() {} };

export const byName = (sources) => new Map(sources.map((source) => [source.name, source]));

async function start(
  folder,
  only,
  { sources = [], rate = 1, cooldownSeconds = 3600, tokens = [], location = undefined, backfills = {} } = {},
) {
  const config = {
    sources: byName(sources),
    sampling: { rate, cooldownSeconds },
    retention: DEFAULT_RETENTION,
    host: "127.0.0.1",
    port: 0,
    grpcPort: 0,
    tokens,
    backfills: { signingKey: folder && join(folder, "signing-key.pem"), ...backfills },
  };
  return { config, service: await startService(config, location ?? (await newStoreLocation(folder)), quiet, only) };
}

/** Every part of the service, on a free port. */
export const startWhole = async (folder, options?) => (await start(folder, undefined, options)).service;

/** A collector on a free port. Samples wait until `reconcile()`, so that a test can change the data first. */
export async function startCollector(folder, options?) {
  const { config, service } = await start(folder, "collector", options);
  const reconcile = async () => {
    const reconciler = new Reconciler(service.store, config.sources, quiet);
    await untilQueueIsEmpty(service.store).finally(() => reconciler.stop());
  };
  return { ...service, config, reconcile };
}

export function untilQueueIsEmpty(store) {
  const isEmpty = async () => !(await store.selectFrom("prunewatch.queue").selectAll().limit(1).executeTakeFirst());
  return vi.waitUntil(isEmpty, { timeout: 150_000, interval: 200 });
}
