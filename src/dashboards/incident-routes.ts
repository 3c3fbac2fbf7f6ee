import { Hono } from "hono";
import { HTTPException } from "hono/http-exception";
import { z } from "zod";
import { Mutex } from "../core/mutex.js";
import type { Source } from "../core/source.js";
import { reproduce } from "../reconciler/incidents/reproduce.js";
import { listIncidents } from "../store/incidents/read.js";
import type { Store } from "../store/schema.js";
import { parseBody, requireRole } from "./caller.js";
import { incidentOf, mute } from "./incident-actions.js";

/** `reachable` are the sources that this process may read. */
export function incidentRoutes(store: Store, reachable: Map<string, Source>): Hono {
  const checks = new Mutex();
  return new Hono()
    .basePath("/api/incidents")
    .get("/", async (context) => context.json({ incidents: await listIncidents(store, "all" in context.req.query()) }))
    .get("/:id", async (context) => context.json(await incidentOf(context, store)))
    .post("/:id/events", async (context) => {
      await mute(context, store, await parseBody(context, z.unknown()));
      return context.json(await incidentOf(context, store));
    })
    .post("/:id/check", async (context) => {
      requireRole(context, "operate");
      const { id, cause, severity, source: name, reproduce: command } = await incidentOf(context, store);
      const source = reachable.get(name);
      if (severity === "warning") throw conflict(`No query is known to have hit incident ${id}. Run: ${command}`);
      if (!source)
        throw conflict(`This process does not rerun the queries of ${name}. Give --url a reconciler that does.`);
      return context.json(await checks.run(() => reproduce(store, source, id, cause)));
    });
}

const conflict = (message: string): HTTPException => new HTTPException(409, { message });
