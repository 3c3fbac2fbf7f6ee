import type { Context } from "hono";
import type { Store } from "../../store/schema.js";
import { parseInput, typedText } from "../caller.js";
import { LAYOUTS } from "../panels/layouts.js";
import { QUERY_SHAPE_PANELS } from "../panels/query-shape.js";
import { renderBoard } from "./board.js";
import { Command } from "./parts.js";
import { viewOf } from "./view.js";

export async function renderQueryShape(context: Context, store: Store): Promise<Response> {
  const hash = parseInput(typedText(1000), context.req.param("hash"));
  const known = await store
    .selectFrom("prunewatch.queries")
    .selectAll()
    .where("query_hash", "=", hash)
    .executeTakeFirst();
  const description = known ? "All runs of this query, whatever their literals." : "No text has come with this hash.";
  const board = { ...LAYOUTS, title: `Query ${hash}`, description, panels: QUERY_SHAPE_PANELS };
  return renderBoard(
    context,
    store,
    board,
    { ...viewOf(context), query: hash },
    known && <Command text={known.normalised_text} />,
  );
}
