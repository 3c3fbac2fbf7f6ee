import { type Context, Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { HTTPException } from "hono/http-exception";
import { toCsv } from "../../core/csv.js";
import { readOldestTime } from "../../store/rollups.js";
import type { Store } from "../../store/schema.js";
import { mute } from "../incident-actions.js";
import { DASHBOARDS } from "../panels/dashboards.js";
import { columnsOf } from "../panels/panel.js";
import { QUERY_SHAPE_PANELS } from "../panels/query-shape.js";
import { readPanel } from "../read-panel.js";
import { assetRoutes } from "./assets.js";
import { renderBoard } from "./board.js";
import { renderIncident } from "./incident-page.js";
import { renderPage } from "./page.js";
import { renderQueryShape } from "./query-page.js";
import { selectionOf, viewOf } from "./view.js";

export const MAX_FORM_BYTES = 64 * 1024;

const PANELS = [...DASHBOARDS.flatMap(({ panels }) => panels), ...QUERY_SHAPE_PANELS];

export function consoleRoutes(store: Store): Hono {
  const routes = new Hono().route("/", assetRoutes());
  for (const board of DASHBOARDS)
    routes.get(board.path, (context) => renderBoard(context, store, board, viewOf(context)));
  return routes
    .get("/queries/:hash", (context) => renderQueryShape(context, store))
    .get("/incidents/:id", (context) => renderIncident(context, store))
    .post("/incidents/:id", bodyLimit({ maxSize: MAX_FORM_BYTES }), async (context) => {
      await mute(context, store, await context.req.parseBody());
      return context.redirect(`${context.req.path}#history`, 303);
    })
    .get("/panels/:file", (context) => downloadPanel(context, store));
}

async function downloadPanel(context: Context, store: Store): Promise<Response> {
  const panel = PANELS.find(({ id }) => `${id}.csv` === context.req.param("file"));
  if (!panel) throw new HTTPException(404, { message: "There is no such panel." });
  const range = DASHBOARDS.find(({ panels }) => panels.includes(panel))?.range ?? "7d";
  const rows = await readPanel(store, panel, selectionOf(viewOf(context), range, await readOldestTime(store)));
  const names = [...new Set(columnsOf(panel).flatMap(({ name, link }) => [name, link?.key ?? name]))];
  const csv = toCsv(
    names,
    rows.map((row) => names.map((name) => row[name])),
  );
  return context.body(csv, 200, {
    "Content-Type": "text/csv; charset=utf-8",
    "Content-Disposition": `attachment; filename="prunewatch-${panel.id}.csv"`,
  });
}

/** For a person in a browser, who has no use for an error in JSON. */
export function renderError(context: Context, { status, message }: HTTPException): Response | Promise<Response> {
  context.status(status);
  const title = status === 404 ? "Not found" : status >= 500 ? "Not available" : "That cannot be done";
  const children = (
    <section class="card welcome">
      <h1>{title}</h1>
      <p>{message}</p>
      <a href="/">Back to the overview</a>
    </section>
  );
  return renderPage(context, { title, children });
}
