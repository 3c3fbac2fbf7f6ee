import type { Rerun, RerunRequest } from "../engine.js";
import { closeParameterGaps } from "./bind.js";
import type { Context } from "./context.js";
import { type Pinned, pin } from "./pin.js";
import { DuckDBRerun } from "./rerun.js";
import { type Expansion, expand } from "./sql/expand.js";
import { requireRepeatable } from "./sql/freedom.js";
import { guard } from "./sql/guard.js";
import { Names } from "./sql/names.js";
import { deskFor, sandboxFor } from "./workbench.js";

export async function open(request: RerunRequest): Promise<Rerun> {
  const context = await contextOf(request);
  const desk = await deskFor(context.settings);
  const { parser } = desk;
  const expansion = await expand(request.replay.sql, new Names(context.definitions, context), parser);
  const { query } = expansion;
  guard(query);
  const pinned = await pin(expansion, request, context.folder, desk);
  requireRepeatable(query);
  const hasRenamedParameters = closeParameterGaps(query);
  const rewriteDoubt = doubtOf(expansion, pinned, context, hasRenamedParameters);
  const sandbox = await sandboxFor(request, context.settings, pinned.files);
  return new DuckDBRerun(request, { query, pinned, context, rewriteDoubt }, sandbox, parser);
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
