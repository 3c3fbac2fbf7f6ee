import { Hono } from "hono";
import { z } from "zod";
import { type Source, tableName } from "../core/source.js";
import { readLabels, recordLabel } from "../store/layout-labels.js";
import type { Store } from "../store/schema.js";
import { parseBody, requireRole, typedText } from "./caller.js";
import { requireSource } from "./configured-table.js";

const newLabel = z.object({ source: typedText(200), table: typedText(200), layout_version: typedText(200) });

export function labelRoutes(store: Store, sources: Map<string, Source>): Hono {
  return new Hono()
    .basePath("/api/labels")
    .get("/", async (context) => context.json({ labels: await readLabels(store) }))
    .post("/", async (context) => {
      requireRole(context, "operate");
      const { source, table, layout_version } = await parseBody(context, newLabel);
      // A table that only the application knows, such as a view over a root, can be labelled too.
      const table_name = tableName(requireSource(sources, source), table) ?? table;
      return context.json({
        labels: [await recordLabel(store, { source, table_name, layout_version, given_by: "cli" })],
      });
    });
}
