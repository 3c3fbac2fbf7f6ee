import { Hono } from "hono";
import { readReplayability } from "../store/replayability.js";
import type { Store } from "../store/schema.js";
import { readStatus } from "../store/status.js";

export function apiRoutes(store: Store): Hono {
  return new Hono()
    .get("/api/status", async (context) => context.json(await readStatus(store)))
    .get("/api/replayability", async (context) => context.json(await readReplayability(store)));
}
