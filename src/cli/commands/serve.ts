import { pino } from "pino";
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
  dataDir?: string;
  only?: Part;
}

export async function serve(options: ServeOptions): Promise<number> {
  const config = loadConfig(options.config);
  config.port = parseOption("--port", options.port, port) ?? config.port;
  // A collector needs only the sources' names, and may run where their files are not.
  if ((options.only ?? "reconciler") === "reconciler") config.sources.forEach(requirePaths);
  const location = storeLocation(options.dataDir);
  const log = pino({ base: null });
  const stopped = stopSignal();
  const { url, stop } = await startService(config, location, log, options.only);
  const store = "folder" in location ? location.folder : "DATABASE_URL";
  log.info({ url, store, sources: [...config.sources.keys()], only: options.only }, `listening on ${url}`);
  if (config.sources.size === 0) log.warn({}, "no source is configured, so spans are stored but none is verified");
  await stopped;
  await stop();
  return ExitCode.ok;
}
