import { type Context, Hono } from "hono";
import { HTTPException } from "hono/http-exception";
import type { JSX } from "hono/jsx/jsx-runtime";
import { z } from "zod";
import { messageOf } from "../../core/errors.js";
import type { Inspection, LayoutRequest } from "../../core/layout.js";
import { Mutex } from "../../core/mutex.js";
import type { Source } from "../../core/source.js";
import { runOnce } from "../../reconciler/process/run-once.js";
import { parseInput, requireRole } from "../caller.js";
import { type ConfiguredTable, configuredTables } from "../configured-table.js";
import { Choice } from "./filters.js";
import { renderPage } from "./page.js";
import { Empty } from "./parts.js";
import { LayoutCards } from "./row-groups-cards.js";

const PATH = "/row-groups";

const text = z
  .string("must be text")
  .optional()
  .transform((given) => (given?.trim() ? given : undefined));
const fields = z.object({ source: text, table: text, x: text, y: text, where: text });

type Asked = z.output<typeof fields>;

const keyOf = ({ source, table }: ConfiguredTable): string => `${source.name} / ${table}`;

/** A predicate holds literals, so it is only ever posted: a URL would reach histories and proxies' logs. */
export function rowGroupRoutes(sources: Map<string, Source>): Hono {
  const oneAtATime = new Mutex();
  return new Hono().on(["GET", "POST"], PATH, async (context) => {
    requireRole(context, "operate");
    context.header("Cache-Control", "no-store");
    const isPosted = context.req.method === "POST";
    const asked = parseInput(fields, isPosted ? await context.req.parseBody() : { ...context.req.query(), where: "" });
    const tables = configuredTables(sources);
    // A tab carries along the source and table of the other pages, which may be any that a span has named.
    const isAsked = (one: ConfiguredTable): boolean =>
      keyOf(one) === asked.table ||
      (one.table === asked.table && (asked.source ?? one.source.name) === one.source.name);
    const chosen = tables.find(isAsked) ?? (isPosted ? undefined : tables[0]);
    if (!chosen && isPosted) throw new HTTPException(404, { message: "No such table is configured." });
    if (!chosen)
      return render(context, <Empty>No table of files is configured. Add one under a source's tables.</Empty>);

    const look = (request: Pick<LayoutRequest, "where" | "draw">): Promise<Inspection> =>
      oneAtATime.run(() =>
        runOnce(
          "layout",
          { source: chosen.source, path: chosen.path, ...request },
          chosen.source.budget,
          context.req.raw.signal,
        ),
      );
    let problem: string | undefined;
    // What was typed stays on the page, over the groups as they are without it.
    const found = await look({ where: asked.where, draw: asked }).catch((error: unknown) => {
      problem = messageOf(error);
      return asked.where || asked.x || asked.y ? look({ draw: {} }).catch(() => undefined) : undefined;
    });
    if (problem) context.status(422);
    return render(
      context,
      <>
        <Question tables={tables} chosen={chosen} asked={asked} found={found} />
        {problem && (
          <p class="problem" role="alert">
            {problem}
          </p>
        )}
        {found && <LayoutCards {...found} />}
      </>,
    );
  });
}

function render(context: Context, body: JSX.Element): Response | Promise<Response> {
  const children = (
    <>
      <div>
        <h1>Row groups</h1>
        <p class="note">Which row groups a predicate lets DuckDB skip, and why it has to read the others.</p>
      </div>
      {body}
    </>
  );
  return renderPage(context, { title: "Row groups", tab: PATH, scripts: ["boxes"], children });
}

interface QuestionProps {
  tables: ConfiguredTable[];
  chosen: ConfiguredTable;
  asked: Asked;
  found?: Inspection;
}

/** The predicate stays when the table changes, so that layouts of the same data can be compared. */
function Question({ tables, chosen, asked, found }: QuestionProps): JSX.Element {
  const names = (found?.report.columns ?? [])
    .filter(({ with_statistics }) => with_statistics > 0)
    .map(({ name }) => name);
  const axis = (name: "x" | "y", title: string): JSX.Element => {
    const picked = names.find((column) => column === asked[name]);
    const none = picked || !found?.picture ? "Automatic" : `Automatic: ${found.picture[name].name}`;
    return <Choice name={name} title={title} none={none} values={names} chosen={picked} />;
  };
  return (
    <form class="filters question" method="post" action={PATH}>
      <label>
        Table
        <select name="table">
          {tables.map((table) => (
            <option value={keyOf(table)} selected={table === chosen}>
              {keyOf(table)}
            </option>
          ))}
        </select>
      </label>
      <label class="predicate">
        Predicate
        <input
          name="where"
          value={asked.where}
          placeholder="A condition, as it would stand after WHERE"
          autocomplete="off"
          autocapitalize="off"
          spellcheck={false}
        />
      </label>
      {axis("x", "Across")}
      {axis("y", "Up")}
      <button type="submit" class="primary">
        Draw
      </button>
    </form>
  );
}
