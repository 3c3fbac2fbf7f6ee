import { type Token, tokenise } from "../../core/sql/tokens.js";
import { nameOf, refuse } from "../sql/outline.js";
import { literal } from "./data-version.js";
import type { Server } from "./server.js";

/** Any other engine may call another system, run a program or consume a queue when it is read. */
const OWN_ENGINES =
  /^(\w*MergeTree|(Tiny|Stripe)?Log|Memory|Set|Join|Null|File|(Iceberg|DeltaLake|Paimon)Local|EmbeddedRocksDB|MaterializedPostgreSQL|Dictionary|View|System\w+)$/;
const FORWARDING_ENGINES = /^(Merge|Buffer|Alias|Distributed|MaterializedView)$/;
const OWN_DATABASES = /^(Atomic|Ordinary|Memory|Lazy|Replicated|Shared|Overlay|Dictionary|Materialized\w+)$/;

/** Some databases list no tables, and take any name for an address. */
const DATABASES = `SELECT name, engine FROM system.databases
  WHERE name = currentDatabase() OR has({names:Array(String)}, name)`;
export const IS_NAMED =
  "(database = currentDatabase() OR has({names:Array(String)}, database)) AND has({names:Array(String)}, name)";
const TABLES = `SELECT database, name, engine, toString(uuid),
  multiIf(engine = 'View', as_select, engine = 'MaterializedView', create_table_query, engine_full) FROM system.tables`;

type Row = [database: string, name: string, engine: string, uuid: string, definition: string];

/**
 * Refuses if one of these names may be a table that is not the server's own, or one that forwards to such a table.
 * It returns the definitions of the views that it meets, which are yet to be vetted.
 */
export async function viewsBehind(server: Server, names: string[]): Promise<string[]> {
  const parameters = { names };
  for (const [name, engine] of await server.rows<[string, string]>({ text: DATABASES, parameters })) {
    if (!OWN_DATABASES.test(engine)) refuseEngine(`the database ${name}`, engine);
  }
  const views: string[] = [];
  // A set visits what is added to it, once, so tables that forward to each other end the loop.
  const conditions = new Set([IS_NAMED]);
  for (const condition of conditions) {
    for (const row of await server.rows<Row>({ text: `${TABLES} WHERE ${condition}`, parameters })) {
      const [database, name, engine, , definition] = row;
      if (FORWARDING_ENGINES.test(engine)) conditions.add(targetsOf(row));
      else if (!OWN_ENGINES.test(engine)) refuseEngine(`${database}.${name}`, engine);
      if (engine === "View") views.push(definition);
    }
  }
  return views;
}

function refuseEngine(subject: string, engine: string): never {
  refuse(`A rerun reads the server's own tables only, and ${subject} has the engine ${engine}.`);
}

/** A condition on system.tables that holds for every table that this one may forward a read to. */
function targetsOf([database, name, engine, uuid, definition]: Row): string {
  const tokens = tokenise(definition, "clickhouse");
  if (engine === "Merge") {
    const [databases = "''", tables = "''"] = tokens.filter(isString).map(({ text }) => text);
    const isPattern = tokens[2]?.text.toUpperCase() === "REGEXP";
    return `${isPattern ? `match(database, ${databases})` : `database = ${databases}`} AND match(name, ${tables})`;
  }
  const to = tokens.findIndex(({ text }) => text === "TO");
  const target = engine === "MaterializedView" ? tokens.slice(to + 1, to + 4) : tokens;
  const names = [...[database, `.inner_id.${uuid}`, `.inner.${name}`].map(literal), ...target.map(asLiteral)];
  return `database IN (${names}) AND name IN (${names})`;
}

function isString({ text }: Token): boolean {
  return text.startsWith("'");
}

function asLiteral(token: Token): string {
  return isString(token) ? token.text : literal(token.kind === "word" ? token.text : (nameOf(token) ?? ""));
}
