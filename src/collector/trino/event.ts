import { hash } from "node:crypto";
import { z } from "zod";
import { Attribute } from "../../core/attributes.js";
import { MAX_REPLAY_BYTES } from "../../core/replay.js";
import { snapshotOfTables } from "../../metadata/files/table-snapshot.js";
import { MAX_LABEL_LENGTH } from "../otlp/attributes.js";
import { STATUS_ERROR } from "../otlp/encoding.js";
import { executedQuery } from "./statement.js";

const text = z.string().nullish();
const amount = z.coerce.number().nullish();

/** What prunewatch reads of Trino's `QueryCompletedEvent`. A `QueryCreatedEvent` has only the first three members. */
export const eventSchema = z.object({
  createTime: z.coerce.date(),
  metadata: z.object({
    queryId: z.string(),
    query: z.string(),
    preparedQuery: text,
    queryState: text,
    tables: z
      .array(
        z.object({
          table: z.string(),
          directlyReferenced: z.boolean(),
          columns: z.array(z.object({ column: z.string() })),
        }),
      )
      .default([]),
  }),
  context: z.object({
    catalog: text,
    schema: text,
    timezone: text,
    source: text,
    serverAddress: text,
    serverVersion: text,
    queryType: text,
  }),
  endTime: z.coerce.date().optional(),
  statistics: z.object({ physicalInputBytes: amount, physicalInputRows: amount, outputRows: amount }).optional(),
  ioMetadata: z
    .object({
      inputs: z.array(
        z.object({
          catalogName: z.string(),
          schema: z.string(),
          table: z.string(),
          connectorInfo: z.looseObject({}).nullish().catch(undefined),
        }),
      ),
    })
    .optional(),
});

type Event = z.infer<typeof eventSchema>;

export function isFinishedQuery({ endTime, context }: Event): boolean {
  return endTime !== undefined && context.queryType === "SELECT";
}

/** The event as a span in OTLP's JSON form. Its ids come from the query's, so an event that is sent again counts once. */
export function spanOf(event: Event, source: string | undefined): object {
  const { metadata, context, statistics, createTime, endTime = createTime } = event;
  const id = hash("sha256", `${context.serverAddress} ${metadata.queryId}`);
  const sql = executedQuery(
    metadata.query.slice(0, MAX_REPLAY_BYTES + 1),
    metadata.preparedQuery?.slice(0, MAX_REPLAY_BYTES + 1),
  );
  const home = { catalog: context.catalog, schema: context.schema, timeZone: context.timezone };
  const [table, another] = new Set(
    metadata.tables.filter(({ directlyReferenced }) => directlyReferenced).map(({ table }) => table),
  );
  const attributes = {
    [Attribute.system]: "trino",
    [Attribute.source]: source,
    [Attribute.queryText]: sql,
    [Attribute.replay]: JSON.stringify(
      metadata.query.length > MAX_REPLAY_BYTES
        ? { obstacle: `The query is over ${MAX_REPLAY_BYTES / 1024} KiB.` }
        : { sql, context: home },
    ),
    [Attribute.namespace]: context.catalog,
    [Attribute.table]: another ? undefined : table,
    [Attribute.columnsUsed]: [
      ...new Set(metadata.tables.flatMap(({ columns }) => columns.map(({ column }) => column))),
    ],
    [Attribute.snapshot]: snapshotOf(event),
    [Attribute.bytesOpened]: statistics?.physicalInputBytes,
    [Attribute.rowsScanned]: statistics?.physicalInputRows,
    [Attribute.rowsReturned]: statistics?.outputRows,
    [Attribute.engineVersion]: context.serverVersion,
  };
  return {
    traceId: id.slice(0, 32),
    spanId: id.slice(32, 48),
    startTimeUnixNano: `${createTime.getTime()}000000`,
    endTimeUnixNano: `${endTime.getTime()}000000`,
    status: metadata.queryState === "FAILED" ? { code: STATUS_ERROR } : undefined,
    attributes: keyValues(attributes),
  };
}

/** Only Iceberg reports which data was read. */
function snapshotOf({ ioMetadata }: Event): string | undefined {
  const inputs = ioMetadata?.inputs ?? [];
  if (!inputs.every(({ connectorInfo }) => connectorInfo?.snapshotId)) return undefined;
  const tables = inputs.map(
    ({ catalogName, schema, table, connectorInfo }) =>
      [`${catalogName}.${schema}.${table}`, { format: "iceberg", version: String(connectorInfo?.snapshotId) }] as const,
  );
  const snapshot = snapshotOfTables(new Map(tables));
  return snapshot.length <= MAX_LABEL_LENGTH ? snapshot : undefined;
}

export function keyValues(attributes: Record<string, unknown>): object[] {
  const anyValue = (value: unknown): object =>
    Array.isArray(value)
      ? { arrayValue: { values: value.map(anyValue) } }
      : typeof value === "number"
        ? { intValue: value }
        : { stringValue: value };
  return Object.entries(attributes).map(([key, value]) => ({ key, value: anyValue(value ?? null) }));
}
