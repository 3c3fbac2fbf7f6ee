import { Hono } from "hono";
import { HTTPException } from "hono/http-exception";
import { Mutex } from "../../core/mutex.js";
import { DEFAULT_BUDGET, type EngineName, type Source } from "../../core/source.js";
import { requireRole } from "../../dashboards/caller.js";
import { isWebhookServed } from "../../reconciler/alerts/alerter.js";
import { firingNotice } from "../../reconciler/alerts/announce.js";
import { alertRules, type Rule } from "../../reconciler/alerts/rules.js";
import { postNotices, readDelivery } from "../../store/alerts/outbox.js";
import type { Store } from "../../store/schema.js";
import type { Config } from "../config/config.js";
import { drillEngine, type EngineResult } from "./drill-engine.js";

export interface Drill {
  id: number;
  caught: boolean;
  engines: EngineResult[];
  /** Configured engines on whose server no fault could be planted. */
  not_drilled: EngineName[];
  /** Whether a notice was put in the webhook's outbox. */
  notified: boolean;
  /** Whether `alerts.disabled` would keep a real mismatch quiet. */
  mismatch_disabled: boolean;
}

const RULE = alertRules().find(({ name }) => name === "drill") as Rule;

export function drillRoutes(store: Store, config: Config): Hono {
  const oneAtATime = new Mutex();
  return new Hono()
    .post("/api/drills", async (context) => {
      const { name } = requireRole(context, "operate");
      return context.json(await oneAtATime.run(() => runDrill(store, config, name)));
    })
    .get("/api/drills/:id{[0-9]+}/delivery", async (context) => {
      const delivery = await readDelivery(store, `drill:${context.req.param("id")}`);
      if (!delivery) throw new HTTPException(404, { message: "That drill has no notice." });
      return context.json(delivery);
    });
}

async function runDrill(store: Store, { sources, alerts }: Config, actor?: string): Promise<Drill> {
  const engines: EngineResult[] = [];
  const not_drilled: EngineName[] = [];
  // Each server may be of another version. All DuckDB sources run on the one that is installed.
  const distinct = new Map([...sources.values()].map((source) => [source.engine === "duckdb" || source.name, source]));
  const drillOn = async (source: Source): Promise<void> => {
    const result = await drillEngine(source);
    if (result) engines.push(result);
    else not_drilled.push(source.engine);
  };
  for (const source of distinct.values()) await drillOn(source);
  // DuckDB is always installed, so the alert can be tried whatever the sources are.
  if (engines.length === 0)
    await drillOn({ name: "drill", engine: "duckdb", tables: {}, roots: [], budget: DEFAULT_BUDGET });
  const caught = engines.every(({ trials }) => trials.every(({ passed }) => passed));
  const notified = caught && (alerts?.webhook !== undefined || (await isWebhookServed(store)));
  const id = await store.transaction().execute(async (transaction) => {
    const { id } = await transaction
      .insertInto("prunewatch.drills")
      .values({ actor, caught, engines: JSON.stringify(engines) })
      .returning("id")
      .executeTakeFirstOrThrow();
    const facts = {
      Engine: engines.map(({ engine, version }) => `${engine} ${version}`).join(", "),
      ...(actor && { "Started by": actor }),
    };
    if (notified) await postNotices(transaction, [{ ...firingNotice(RULE, `drill:${id}`, id), facts }]);
    return id;
  });
  const mismatch_disabled = alerts?.disabled?.includes("mismatch") ?? false;
  return { id, caught, engines, not_drilled, notified, mismatch_disabled };
}
