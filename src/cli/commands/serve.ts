import { setFlagsFromString } from "node:v8";
import { pino } from "pino";
import { DEFAULT_GRPC_PORT, DEFAULT_PORT } from "../../core/attributes.js";
import { loadConfig } from "../config/config.js";
import { parseOption } from "../config/option.js";
import { requirePaths } from "../config/paths.js";
import { port } from "../config/schema.js";
import { storeLocation } from "../config/store-location.js";
import { ExitCode } from "../exit-code.js";
import type { Part } from "../service/app.js";
import { startService } from "../service/service.js";
import { stopSignal } from "../service/stop-signal.js";

export interface ServeOptions {
  config?: string;
  port?: string;
  grpcPort?: string;
  dataDir?: string;
  only?: Part;
}

export async function serve(options: ServeOptions): Promise<number> {
  // The first spans are all kept as candidates. V8 would then take every span for long-lived, at a cost of a fifth of ingest.
  setFlagsFromString("--no-allocation-site-pretenuring");
  const config = loadConfig(options.config);
  config.port = parseOption("--port", options.port, port) ?? config.port;
  // Whoever moves off OTLP's usual HTTP port probably has something else on its usual gRPC port too.
  const usualGrpcPort = config.port === DEFAULT_PORT ? DEFAULT_GRPC_PORT : undefined;
  config.grpcPort = parseOption("--grpc-port", options.grpcPort, port) ?? config.grpcPort ?? usualGrpcPort;
  // A collector needs only the sources' names, and may run where their files are not.
  if ((options.only ?? "reconciler") === "reconciler") config.sources.forEach(requirePaths);
  const location = storeLocation(options.dataDir);
  const log = pino({ base: null });
  const stopped = stopSignal();
  const { url, grpcUrl, stop } = await startService(config, location, log, options.only);
  const store = "folder" in location ? location.folder : "DATABASE_URL";
  log.info({ url, grpcUrl, store, sources: [...config.sources.keys()], only: options.only }, `listening on ${url}`);
  if (config.sources.size === 0) log.warn({}, "no source is configured, so spans are stored but none is verified");
  await stopped;
  await stop();
  return ExitCode.ok;
}
