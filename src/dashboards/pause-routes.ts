import { type Context, Hono } from "hono";
import { HTTPException } from "hono/http-exception";
import { z } from "zod";
import type { Source } from "../core/source.js";
import { pauseReruns, readPauses, resumeReruns } from "../store/pauses.js";
import type { Store } from "../store/schema.js";
import { parseBody, requireRole, typedText } from "./caller.js";
import { requireSource } from "./configured-table.js";

// Strict, since a misspelt key would pause every source.
const target = z.strictObject({ source: typedText(200).optional() }, "must be {} or hold only a source");

export function pauseRoutes(store: Store, sources: Map<string, Source>): Hono {
  const answer = async (context: Context): Promise<Response> => context.json({ paused: await readPauses(store) });
  return new Hono()
    .basePath("/api/reruns")
    .post("/pause", async (context) => {
      const caller = requireRole(context, "operate");
      const { source } = await parseBody(context, target);
      if (source !== undefined) requireSource(sources, source);
      await pauseReruns(store, source, caller.name);
      return answer(context);
    })
    .post("/resume", async (context) => {
      requireRole(context, "operate");
      const { source } = await parseBody(context, target);
      if (source !== undefined) {
        const paused = (await readPauses(store)).map((pause) => pause.source);
        // One that was paused may have left the configuration since.
        if (!paused.includes(source)) requireSource(sources, source);
        if (paused.includes(null)) {
          const message =
            "All sources are paused together. Resume without a source, then pause those that should wait.";
          throw new HTTPException(409, { message });
        }
      }
      await resumeReruns(store, source);
      return answer(context);
    });
}
