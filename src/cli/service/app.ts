import { type Context, Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { HTTPException } from "hono/http-exception";
import { sql } from "kysely";
import { Collector } from "../../collector/collector.js";
import { grpcError, isGrpc } from "../../collector/otlp/grpc.js";
import { errorResponse } from "../../collector/otlp/http.js";
import { collectorRoutes } from "../../collector/routes.js";
import { messageOf } from "../../core/errors.js";
import type { Log } from "../../core/log.js";
import { adviceRoutes } from "../../dashboards/advice.js";
import { apiRoutes } from "../../dashboards/api.js";
import { backfillPages } from "../../dashboards/backfills/page/routes.js";
import { backfillRoutes } from "../../dashboards/backfills/routes.js";
import { Signer } from "../../dashboards/backfills/signer.js";
import { consoleRoutes, renderError } from "../../dashboards/console/routes.js";
import { rowGroupRoutes } from "../../dashboards/console/row-groups-page.js";
import { incidentRoutes } from "../../dashboards/incident-routes.js";
import { labelRoutes } from "../../dashboards/label-routes.js";
import { metricsRoutes } from "../../dashboards/metrics/metrics.js";
import { pauseRoutes } from "../../dashboards/pause-routes.js";
import { runbookRoutes } from "../../dashboards/runbook.js";
import type { Store } from "../../store/schema.js";
import type { Config } from "../config/config.js";
import { drillRoutes } from "../drill/routes.js";
import { confinePages, identifyCaller, isBrowser, refuseWebPages } from "./access.js";

const RETRY_AFTER_SECONDS = "2";
const MAX_API_BODY_BYTES = 2 ** 20;

function refuseBody(): never {
  throw new HTTPException(413, { message: "The body is over 1 MiB." });
}

function refuse(context: Context, error: HTTPException): Response | Promise<Response> {
  if (error.status === 429 || error.status === 503) context.header("Retry-After", RETRY_AFTER_SECONDS);
  return (isGrpc(context) ? grpcError : isBrowser(context) ? renderError : errorResponse)(context, error);
}

export type Part = "collector" | "reconciler" | "dashboards";

export function createApp(store: Store, config: Config, runs: (part: Part) => boolean, log: Log): Hono {
  const { sources, tokens } = config;
  const signer = new Signer(config.backfills?.signingKey);
  const app = new Hono()
    .use(refuseWebPages(tokens), confinePages)
    .get("/healthz", (context) => context.text("ok\n"))
    .get("/readyz", async (context) => {
      await sql`SELECT 1`.execute(store);
      return context.text("ok\n");
    })
    .use(identifyCaller(tokens))
    .on("POST", ["/api/*", "/row-groups"], bodyLimit({ maxSize: MAX_API_BODY_BYTES, onError: refuseBody }))
    .route("/", incidentRoutes(store, runs("reconciler") ? sources : new Map()))
    .route("/", labelRoutes(store, sources))
    .route("/", pauseRoutes(store, sources))
    .route("/", metricsRoutes(store, [...sources.keys()]))
    .route("/", runbookRoutes())
    .route("/", drillRoutes(store, config))
    .route("/", adviceRoutes(store, sources))
    .route("/", backfillRoutes(store, sources, signer))
    .route("/", backfillPages(store, signer))
    .route("/", consoleRoutes(store))
    .route("/", rowGroupRoutes(sources))
    .route("/", apiRoutes(store));
  if (runs("collector")) app.route("/", collectorRoutes(new Collector(store, config)));
  return app
    .notFound((context) => refuse(context, new HTTPException(404, { message: "There is nothing at this path." })))
    .onError((error, context) => {
      if (error instanceof HTTPException) return refuse(context, error);
      log.error({ error: messageOf(error), path: context.req.path }, "a request failed");
      // Exporters retry a 503, and drop their spans on a 500.
      return refuse(context, new HTTPException(503, { message: "The store is not available. Try again." }));
    });
}
