import { once } from "node:events";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { codeOf, UsageError } from "../../core/errors.js";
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

const DRAIN_MS = 10_000;

export interface Service {
  url: string;
  store: Store;
  /** Finishes the requests that are under way, and closes the store. */
  stop(): Promise<void>;
}

export async function startService(config: Config, location: StoreLocation, log: Log, only?: Part): Promise<Service> {
  const runs = (part: Part): boolean => only === undefined || only === part;
  // The port is taken first, so that a clash is told at once. Until the store is up, senders are asked to retry.
  const server = createServer((_, response) => response.writeHead(503, { "Retry-After": "1" }).end());
  const url = await listen(server, config);
  let store: Store | undefined;
  try {
    store = await openStore(location);
    await migrate(store);
    if (runs("collector")) await recordConfiguredLabels(store, config.sources);
  } catch (error) {
    await Promise.all([close(server), store?.destroy()]);
    throw error;
  }
  const app = createApp(store, config, runs, log);
  server.removeAllListeners("request").on("request", getRequestListener(app.fetch, { overrideGlobalObjects: false }));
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
    await Promise.all([close(server), ...workers.map((worker) => worker.stop())]);
    await store.destroy();
  };
  return { url, store, stop };
}

async function listen(server: Server, { host, port }: Config): Promise<string> {
  await once(server.listen(port, host), "listening").catch((error: unknown) => {
    const code = codeOf(error);
    if (code === "EADDRINUSE")
      throw new UsageError(`Port ${port} is in use. Stop what holds it, or choose another --port.`);
    if (code === "EACCES") throw new UsageError(`Port ${port} needs privileges. Choose a --port above 1023.`);
    throw new UsageError(`Cannot listen on ${host} (${code}). Set listen.host to an address of this machine.`);
  });
  return `http://${host.includes(":") ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`;
}

async function close(server: Server): Promise<void> {
  const sweeper = setInterval(() => server.closeIdleConnections(), 50);
  const deadline = setTimeout(() => server.closeAllConnections(), DRAIN_MS);
  await once(server.close(), "close");
  clearInterval(sweeper);
  clearTimeout(deadline);
}
