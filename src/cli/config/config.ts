import { existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import type { Sampling } from "../../collector/sampling.js";
import { DEFAULT_PORT } from "../../core/attributes.js";
import { UsageError } from "../../core/errors.js";
import type { Retention } from "../../core/retention.js";
import { DEFAULT_COOLDOWN_SECONDS, DEFAULT_SAMPLE_RATE } from "../../core/sampling.js";
import { conceal, unescaped } from "../../core/secret.js";
import { DEFAULT_BUDGET, type Source } from "../../core/source.js";
import type { AlertSettings } from "../../reconciler/alerts/alerter.js";
import { isLoopback } from "../service/loopback.js";
import { resolveDataPath, resolvePath, resolveProgram } from "./paths.js";
import { readConfigFile } from "./read-file.js";
import { type ConfigFile, fileSchema } from "./schema.js";

const DEFAULT_FILE = "prunewatch.yaml";

export interface Config {
  /** Absent when there is none, and all is at its default. */
  file?: string;
  sources: Map<string, Source>;
  sampling: Sampling;
  retention: Retention;
  alerts?: AlertSettings;
  backfills?: { signingKey?: string; abandonAfterSeconds?: number };
  host: string;
  port: number;
  /** Absent where gRPC is not served. */
  grpcPort?: number;
  tokens: ConfigFile["tokens"];
}

export function loadConfig(file = existsSync(DEFAULT_FILE) ? DEFAULT_FILE : undefined): Config {
  const { sources, sampling, retention, alerts, backfills, listen, tokens } =
    file === undefined ? fileSchema.parse({}) : readConfigFile(file);
  const { host = "127.0.0.1", port = DEFAULT_PORT } = listen;
  if (!isLoopback(host) && tokens.length === 0) {
    throw new UsageError(`${file}: listen.host ${host} is open to the network. Add tokens, or use 127.0.0.1.`);
  }
  const folder = dirname(resolve(file ?? DEFAULT_FILE));
  return {
    file,
    sources: new Map(Object.entries(sources).map(([name, source]) => [name, toSource(name, source, folder)])),
    sampling: {
      rate: sampling.rate ?? DEFAULT_SAMPLE_RATE,
      cooldownSeconds: sampling.cooldown ?? DEFAULT_COOLDOWN_SECONDS,
    },
    retention: { spansSeconds: retention.spans, rollupsSeconds: retention.rollups },
    alerts: toAlertSettings(alerts),
    backfills: {
      signingKey: backfills.signing_key && resolvePath(folder, backfills.signing_key),
      abandonAfterSeconds: backfills.abandon_after,
    },
    host,
    port,
    grpcPort: listen.grpc_port,
    tokens,
  };
}

function toSource(name: string, written: ConfigFile["sources"][string], folder: string): Source {
  const {
    time: seconds = DEFAULT_BUDGET.seconds,
    memory: memoryBytes = DEFAULT_BUDGET.memoryBytes,
    audit_share: auditShare = DEFAULT_BUDGET.auditShare,
    ...limits
  } = written.budget;
  const tables = Object.entries("tables" in written ? written.tables : {}).map(([table, { path, layout_version }]) => [
    table,
    { path: resolveDataPath(folder, path), layoutVersion: layout_version },
  ]);
  return {
    name,
    engine: written.engine,
    ...engineKeys(written, folder),
    namespace: written.namespace,
    tables: Object.fromEntries(tables),
    roots: ("roots" in written ? written.roots : []).map((root) => resolveDataPath(folder, root)),
    budget: { ...DEFAULT_BUDGET, ...limits, seconds, memoryBytes, auditShare },
  };
}

function toAlertSettings(written: ConfigFile["alerts"]): AlertSettings {
  return {
    webhook: written.webhook ? conceal(written.webhook) : undefined,
    externalUrl: written.external_url,
    silenceSeconds: written.silence,
    backlogSeconds: written.backlog,
    coverageDrop: written.coverage_drop,
    bytesDrop: written.bytes_drop,
    disabled: written.disabled,
  };
}

function engineKeys(written: ConfigFile["sources"][string], folder: string): Partial<Source> {
  if (written.engine === "duckdb") return { database: written.database && resolvePath(folder, written.database) };
  if (written.engine === "pyarrow") return { python: resolveProgram(folder, written.python) };
  // A Trino query may read any catalogue, so the one in the URL does not choose among spans.
  if (written.engine === "trino") return { url: conceal(written.url), drillSchema: written.drill_schema };
  const { url } = written;
  const replica_url = "replica_url" in written ? written.replica_url : undefined;
  const urlNamespace = unescaped(new URL(url).pathname.slice(1)) || undefined;
  return { url: conceal(url), replicaUrl: replica_url === undefined ? undefined : conceal(replica_url), urlNamespace };
}
