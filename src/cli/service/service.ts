import { getRequestListener } from "@hono/node-server";
import type { Log } from "../../core/log.js";
import { migrate } from "../../migrations/migrate.js";
import { Alerter } from "../../reconciler/alerts/alerter.js";
import { Auditor } from "../../reconciler/audit/auditor.js";
import { BackfillWatcher } from "../../reconciler/backfills/watcher.js";
import { Rechecker } from "../../reconciler/incidents/rechecker.js";
import { Reconciler } from "../../reconciler/reconciler.js";
import { Retainer } from "../../reconciler/retainer.js";
import { Roller } from "../../reconciler/roller.js";
import { recordConfiguredLabels } from "../../store/layout-labels.js";
import { openStore, type StoreLocation } from "../../store/open.js";
import type { Store } from "../../store/schema.js";
import type { Config } from "../config/config.js";
import { createApp, type Part } from "./app.js";
import { externalUrl } from "./external-url.js";
import { type Listener, listenForGrpc, listenForHttp } from "./listener.js";

export interface Service {
  url: string;
  grpcUrl?: string;
  store: Store;
  /** Finishes the requests that are under way, and closes the store. */
  stop(): Promise<void>;
}

export async function startService(config: Config, location: StoreLocation, log: Log, only?: Part): Promise<Service> {
  const runs = (part: Part): boolean => only === undefined || only === part;
  const http = await listenForHttp(config.host, config.port);
  const { url } = http;
  let grpc: Listener | undefined;
  let store: Store | undefined;
  try {
    if (runs("collector") && config.grpcPort !== undefined) grpc = await listenForGrpc(config.host, config.grpcPort);
    store = await openStore(location);
    await migrate(store);
    if (runs("collector")) await recordConfiguredLabels(store, config.sources);
  } catch (error) {
    await Promise.all([http.close(), grpc?.close(), store?.destroy()]);
    throw error;
  }
  const app = createApp(store, config, runs, log);
  const handler = getRequestListener(app.fetch, { overrideGlobalObjects: false });
  http.serve(handler);
  grpc?.serve(handler);
  const { sources } = config;
  const alerts = { ...config.alerts, externalUrl: externalUrl(config, Number(new URL(url).port || 80)) };
  const workers = runs("reconciler")
    ? [
        new Reconciler(store, sources, log),
        new Auditor(store, sources, log),
        new Rechecker(store, sources, log),
        new Roller(store, log),
        new Retainer(store, config.retention, config.sampling.cooldownSeconds, log),
        new Alerter(store, alerts, log),
        new BackfillWatcher(store, sources, log, config.backfills?.abandonAfterSeconds),
      ]
    : [];
  const stop = async (): Promise<void> => {
    await Promise.all([http.close(), grpc?.close(), ...workers.map((worker) => worker.stop())]);
    await store.destroy();
  };
  return { url, grpcUrl: grpc?.url, store, stop };
}
