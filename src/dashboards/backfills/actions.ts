import type { Context } from "hono";
import { HTTPException } from "hono/http-exception";
import { z } from "zod";
import type { Actor, Declaration, TableName } from "../../core/backfill.js";
import { type Source, tableName } from "../../core/source.js";
import { shapeOf } from "../../core/sql/shape.js";
import { tokenise } from "../../core/sql/tokens.js";
import { abandon, type Job, readJob, readWork, requestBegin, requestEnd } from "../../store/backfills/jobs.js";
import { UNNAMED } from "../../store/backfills/ledger.js";
import type { Store } from "../../store/schema.js";
import { type Caller, parseInput, requireRole, typedText } from "../caller.js";
import { by } from "./actor.js";

const ID = /^[\p{L}\p{N}][\p{L}\p{N}_.:@+=-]{0,127}$/u;

export const MAX_REASON_LENGTH = 2000;

const beginning = z.object({
  id: z
    .string("is missing")
    .regex(ID, "must be up to 128 letters, digits and _ . : @ + = -, and start with a letter or digit"),
  source: typedText(200),
  table: typedText(200),
  by,
  reason: typedText(MAX_REASON_LENGTH),
  where: typedText(100_000).optional(),
  expect_unchanged: z.boolean("must be true or false").default(false),
  no_appends: z.boolean("must be true or false").default(false),
  layout_version: typedText(200).optional(),
});

export function refusal(message: string, status: 400 | 403 | 404 | 409 = 409): HTTPException {
  return new HTTPException(status, { message });
}

export function actorOf({ name }: Caller, stated: string | undefined): Actor {
  if (name !== undefined) return { name, stated: stated === undefined || stated === name ? null : stated };
  if (stated === undefined) throw refusal("Say who you are with --by: no token gives a name.", 400);
  return { name: stated, stated: null };
}

export function idOf(context: Context): string {
  const id = context.req.param("id") ?? "";
  if (!ID.test(id)) throw unknown(id);
  return id;
}

export function unknown(id: string): HTTPException {
  return refusal(`There is no backfill named ${id}. prunewatch backfill list shows those that there are.`, 404);
}

export async function jobOf(store: Store, id: string): Promise<Job> {
  const job = await readJob(store, id);
  if (!job) throw unknown(id);
  return job;
}

function tableOf(sources: Map<string, Source>, name: string, table: string): TableName {
  const source = sources.get(name);
  const listed = (names: Iterable<string>): string => [...names].join(", ") || "none";
  if (!source) throw refusal(`There is no source named ${name}. The sources are: ${listed(sources.keys())}.`, 400);
  const table_name = tableName(source, table);
  if (table_name !== undefined) return { source: name, table_name };
  const known = Object.keys(source.tables);
  const rule = "A backfill is checked on a table's files, so the table must be under tables in the configuration.";
  throw refusal(
    known.length > 0
      ? `Source ${name} has no table named ${table} (it has: ${listed(known)}). ${rule}`
      : `Source ${name} has no tables of files. ${rule}`,
    400,
  );
}

/** A pipeline that repeats its request before the backfill has ended gets the same backfill. */
export async function beginBackfill(
  context: Context,
  store: Store,
  sources: Map<string, Source>,
  input: unknown,
): Promise<string> {
  const caller = requireRole(context, "operate");
  const {
    id,
    reason,
    where: predicate = null,
    expect_unchanged,
    no_appends,
    layout_version = null,
    ...named
  } = parseInput(beginning, input);
  const where = predicate && shapeOf(tokenise(predicate, "duckdb")).text;
  const declaration: Declaration = { reason, where, expect_unchanged, no_appends, layout_version };
  const [table, author] = [tableOf(sources, named.source, named.table), actorOf(caller, named.by)];
  if (await requestBegin(store, { id, ...table, declaration, author, predicate })) return id;

  const job = await jobOf(store, id);
  const asked = [table.source, table.table_name, declaration, author, predicate];
  const taken = [job.source, job.table_name, job.declaration, job.author, (await readWork(store, id))?.predicate];
  if (["beginning", "open"].includes(job.phase) && JSON.stringify(asked) === JSON.stringify(taken)) return id;
  throw refusal(`There already is a backfill named ${id}. Choose another name.`);
}

export async function endBackfill(context: Context, store: Store, input: unknown): Promise<void> {
  const caller = requireRole(context, "operate");
  const stated = parseInput(z.object({ by }), input).by;
  const job = await begunJob(store, idOf(context));
  await requestEnd(store, job, caller.name === undefined && stated === undefined ? UNNAMED : actorOf(caller, stated));
}

export async function abandonBackfill(context: Context, store: Store, input: unknown): Promise<void> {
  const caller = requireRole(context, "operate");
  const { by: stated, reason } = parseInput(z.object({ by, reason: typedText(MAX_REASON_LENGTH) }), input);
  const job = await begunJob(store, idOf(context));
  if (!(await abandon(store, job, actorOf(caller, stated), reason)))
    throw refusal(`Backfill ${job.id} is no longer open.`);
}

async function begunJob(store: Store, id: string): Promise<Job> {
  const job = await jobOf(store, id);
  if (job.phase === "beginning")
    throw refusal(`Backfill ${id} is still recording its table. Wait for begin to finish.`);
  if (job.phase === "refused") throw refusal(`Backfill ${id} was refused, and never began.`);
  return job;
}
