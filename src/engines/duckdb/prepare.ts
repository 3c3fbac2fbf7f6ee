import { findTable } from "../../core/source.js";
import { totalSize } from "../../metadata/files/file-version.js";
import { requireAffordable } from "../affordable.js";
import type { RerunRequest } from "../engine.js";
import { storageFailure } from "../storage-failure.js";
import { closeParameterGaps } from "./bind.js";
import type { Context, Definition } from "./context.js";
import { bindStored, type Database, databaseAt } from "./database.js";
import { type Pinned, pin } from "./pin.js";
import type { Node } from "./sql/ast.js";
import { type Expansion, expand } from "./sql/expand.js";
import { requireRepeatable } from "./sql/freedom.js";
import { guard } from "./sql/guard.js";
import { Names } from "./sql/names.js";
import type { Parser } from "./sql/parser.js";
import { deskFor } from "./workbench.js";

/** A query that has been vetted and pinned, and the session that it is to run in. */
export interface Prepared {
  query: Node;
  pinned: Pinned;
  context: Context;
  rewriteDoubt?: string;
  /** Present if the query reads its tables. */
  database?: Database;
}

export async function prepare(request: RerunRequest): Promise<Prepared> {
  const context = await contextOf(request);
  const desk = await deskFor(context.settings);
  const { parser } = desk;
  const { expansion, database } = await expandWithDatabase(request, context, parser);
  const { query } = expansion;
  guard(query);
  bindStored(expansion.stored, database, request.source);
  const pinned = await pin(expansion, request, context.folder, desk).catch((error: unknown) => {
    throw storageFailure(error);
  });
  requireRepeatable(query);
  const hasRenamedParameters = closeParameterGaps(query);
  const rewriteDoubt = doubtOf(expansion, pinned, context, hasRenamedParameters);
  const attached = expansion.stored.size > 0 ? database : undefined;
  if (attached) requireAffordable(totalSize([...pinned.files, ...attached.versions]), request.source.budget);
  return { query, pinned, context, rewriteDoubt, database: attached };
}

/**
 * The client's span brings its views and macros along, so the database file is opened only for its tables. Any other
 * query takes them from the file, and does without if that is locked and the source's own tables will do.
 */
async function expandWithDatabase(
  { source, replay }: RerunRequest,
  context: Context,
  parser: Parser,
): Promise<{ expansion: Expansion; database?: Database }> {
  const alone = await expand(replay.sql, new Names(context.definitions, context), parser);
  const hasContext = replay.context !== undefined;
  if (!source.database || (hasContext && alone.stored.size === 0)) return { expansion: alone };
  const isOwn = (name: string | undefined): boolean => findTable(source, name ?? "") !== undefined;
  const database = await databaseAt(source.database).catch((error) => {
    if (hasContext || !alone.tables.every((table) => isOwn(table.qualified_name?.path?.at(-1)))) throw error;
  });
  if (!database) return { expansion: alone };
  // Once the file is attached its macros can be called, so the guard has to see them written out.
  const key = ({ database, schema, name }: Definition): string => JSON.stringify([database, schema, name]);
  const sent = new Set(context.definitions.filter(({ kind }) => kind.endsWith("macro")).map(key));
  const added = database.definitions.filter((one) =>
    one.kind.endsWith("macro") ? !sent.has(key(one)) : !hasContext && !isOwn(one.name),
  );
  const home = hasContext ? context : { database: database.name, schema: "main" };
  return { expansion: await expand(replay.sql, new Names([...context.definitions, ...added], home), parser), database };
}

/** Rewriting can rename a column or capture a name, which changes the result in ways that are nobody's fault. */
function doubtOf(
  { used, guessed }: Expansion,
  pinned: Pinned,
  { settings }: Context,
  renamed: boolean,
): string | undefined {
  if ([...used].some(({ kind }) => kind !== "view")) return "the rerun writes out its macros and variables";
  if (guessed) return "a name is defined in several schemas";
  // The parser applies this setting, so a view keeps the meaning of `/` from when it was made.
  if (settings.integer_division === "true" && used.size > 0) return "its views may divide otherwise";
  if (pinned.showsOtherPaths) return "the rerun spells its paths otherwise";
  return renamed ? "the rerun renames its parameters" : undefined;
}

export async function contextOf({ replay }: Pick<RerunRequest, "replay">): Promise<Context> {
  if (replay.context !== undefined) return (await import("./context-schema.js")).readContext(replay.context);
  const doubt = "the span does not record its session";
  return { database: "memory", schema: "main", settings: {}, definitions: [], folder: process.cwd(), doubt };
}
