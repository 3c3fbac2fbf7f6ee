import type { Context } from "hono";
import { HTTPException } from "hono/http-exception";
import { z } from "zod";
import type { IncidentReport } from "../core/incident.js";
import { duration } from "../core/quantity.js";
import { reportIncident } from "../reconciler/incidents/report.js";
import { muteIncident } from "../store/incidents/mute.js";
import type { Store } from "../store/schema.js";
import { parseInput, requireRole, typedText } from "./caller.js";

export const MAX_NOTE_LENGTH = 2000;

const said = { note: typedText(MAX_NOTE_LENGTH), by: typedText(200).optional() };

const muting = z.discriminatedUnion(
  "kind",
  [
    z.object({ kind: z.enum(["acknowledged", "unmuted"]), ...said }),
    z.object({ kind: z.literal("silenced"), for: duration("4h", 1, 30 * 86_400, "from 1s to 30d"), ...said }),
  ],
  "must be acknowledged, silenced or unmuted",
);

/** The incident that the route's `:id` names. */
export async function incidentOf(context: Context, store: Store): Promise<IncidentReport> {
  const id = context.req.param("id") ?? "";
  const incident = /^\d{1,15}$/.test(id) ? await reportIncident(store, Number(id)) : undefined;
  if (incident) return incident;
  throw new HTTPException(404, { message: `There is no incident ${id}. prunewatch incidents --all lists them.` });
}

/** Acknowledges, silences or unmutes, for the API and the console alike. A token's name goes before `by`. */
export async function mute(context: Context, store: Store, input: unknown): Promise<void> {
  const { name } = requireRole(context, "operate");
  const given = parseInput(muting, input);
  const { id } = await incidentOf(context, store);
  const change = given.kind === "silenced" ? { kind: given.kind, seconds: given.for } : { kind: given.kind };
  if (await muteIncident(store, id, { ...change, note: given.note, actor: name ?? given.by })) return;
  throw new HTTPException(409, { message: `Incident ${id} is resolved.` });
}
