import { Hono } from "hono";
import type { Collector } from "./collector.js";
import { EXPORT_METHOD, grpcExport } from "./otlp/grpc.js";
import { httpExport, TRACES_PATH } from "./otlp/http.js";
import { TRINO_EVENTS_PATH, trinoEvents } from "./trino/routes.js";

export const COLLECTOR_PATHS = [TRACES_PATH, EXPORT_METHOD, TRINO_EVENTS_PATH];

export function collectorRoutes(collector: Collector): Hono {
  return new Hono()
    .all(TRACES_PATH, httpExport(collector))
    .post(EXPORT_METHOD, grpcExport(collector))
    .post(TRINO_EVENTS_PATH, trinoEvents(collector));
}
