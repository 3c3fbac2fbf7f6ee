import type { Context } from "hono";
import type { Child } from "hono/jsx";
import { readOldestTime } from "../../store/rollups.js";
import type { Store } from "../../store/schema.js";
import { choicesSql } from "../panels/choices.js";
import { marksSql } from "../panels/marks.js";
import type { Dashboard } from "../panels/panel.js";
import { readPanel, readRows } from "../read-panel.js";
import { Filters } from "./filters.js";
import { renderPage } from "./page.js";
import { PanelCard } from "./panel-card.js";
import { Command } from "./parts.js";
import { selectionOf, type View } from "./view.js";

/** A page of panels under their filters. `intro` stands below the title. */
export async function renderBoard(
  context: Context,
  store: Store,
  board: Omit<Dashboard, "id">,
  view: View,
  intro?: Child,
): Promise<Response> {
  const oldest = await readOldestTime(store);
  const selection = selectionOf(view, board.range, oldest);
  const valuesOf = async (column: Parameters<typeof choicesSql>[0]): Promise<string[]> =>
    (await readRows(store, (scope) => choicesSql(column, scope), selection)).map(({ value }) => String(value));
  const [source, table, baseline, marks, panels] = await Promise.all([
    valuesOf("source"),
    valuesOf("table_name"),
    board.compares ? valuesOf("layout_version") : undefined,
    readRows(store, marksSql, selection),
    Promise.all(board.panels.map(async (panel) => ({ panel, rows: await readPanel(store, panel, selection) }))),
  ]);
  const axis = {
    from: +selection.chartFrom,
    to: +selection.to,
    bucketMs: 1000 * selection.bucketSeconds,
    marks: marks.map(({ time, text }) => ({ time: Number(time), text: String(text) })),
  };
  const range = view.range ?? board.range;
  const children = (
    <>
      <div class="heading">
        <div>
          <h1>{board.title}</h1>
          <p class="note">{board.description}</p>
        </div>
        <Filters path={context.req.path} view={view} range={range} choices={{ source, table, baseline }} />
      </div>
      {intro}
      <div class="grid">
        {!oldest && <Welcome origin={new URL(context.req.url).origin} />}
        {panels.map((panel) => (
          <PanelCard {...panel} view={view} range={range} axis={axis} />
        ))}
      </div>
    </>
  );
  return renderPage(context, { title: board.title, tab: board.path, view, scripts: ["timeline"], children });
}

function Welcome({ origin }: { origin: string }): ReturnType<typeof Command> {
  const example = `import { instrumentDuckDB } from "prunewatch/client";
const db = instrumentDuckDB(connection, { source: "lake", url: "${origin}" });`;
  return (
    <section class="card full welcome">
      <h2>No queries have arrived yet</h2>
      <p>
        Wrap your application's connection, or point any OpenTelemetry exporter at <code>{origin}/v1/traces</code>. To
        see these pages filled first, run <code>prunewatch demo</code>.
      </p>
      <Command text={example} />
    </section>
  );
}
