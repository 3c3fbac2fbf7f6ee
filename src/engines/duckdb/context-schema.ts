import { z } from "zod";
import { Inconclusive } from "../../core/verdict.js";
import { ANSWER_SETTINGS, type Context } from "./context.js";

const place = { database: z.string(), schema: z.string() };

const schema: z.ZodType<Context> = z.object({
  ...place,
  settings: z.partialRecord(z.enum(ANSWER_SETTINGS), z.string()),
  definitions: z.array(
    z.object({
      ...place,
      kind: z.enum(["view", "macro", "table_macro", "variable", "table"]),
      name: z.string(),
      sql: z.string(),
      columns: z.array(z.string()).optional(),
      parameters: z
        .array(z.object({ name: z.string(), type: z.string().optional(), default: z.string().optional() }))
        .optional(),
    }),
  ),
  searchPath: z.string().optional(),
  folder: z.string(),
  doubt: z.string().max(200).optional(),
});

export function readContext(untrusted: unknown): Context {
  const { data, error } = schema.safeParse(untrusted);
  if (data) return data;
  throw new Inconclusive("refused", "The replay's context is not one that a rerun restores.", z.prettifyError(error));
}
