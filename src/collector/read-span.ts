import { Attribute } from "../core/attributes.js";
import { messageOf } from "../core/errors.js";
import { OWN_QUERY_MARK } from "../core/own-queries.js";
import { MAX_REPLAY_BYTES } from "../core/replay.js";
import type { Span } from "../core/span.js";
import { storable } from "../core/text.js";
import { asSql, parseRead } from "../engines/pyarrow/read.js";
import { statementOf } from "./known-statements.js";
import { Slot } from "./otlp/attributes.js";
import { type SentSpan, STATUS_ERROR } from "./otlp/encoding.js";
import { readReplay } from "./read-replay.js";

const MAX_NANOSECONDS = 2 ** 64;
const NOT_SQL = /redis|valkey|memcached|mongodb|elasticsearch|opensearch|dynamodb|couchdb|neo4j/;

/** Undefined for a span that is not a query. Throws for one that is malformed. */
export function readSpan(sent: SentSpan): Span | undefined {
  const { attributes, resource } = sent;
  const traceId = readId(sent.traceId, "traceId", 16) ?? missing("traceId");
  const spanId = readId(sent.spanId, "spanId", 8) ?? missing("spanId");
  const system = attributes.label(Slot.system)?.toLowerCase();
  const text = attributes.text(Slot.queryText);
  const givenHash = attributes.label(Slot.queryHash);
  if (NOT_SQL.test(system ?? "") || text?.startsWith(OWN_QUERY_MARK)) return undefined;

  const statement = statementOf(system === "pyarrow" && text ? sqlOfRead(text) : (text ?? ""), system);
  const queryHash = givenHash ?? statement.hash;
  if (!queryHash || statement.isTransactionControl) return undefined;

  const start = readTime(sent.startNanoseconds, "startTimeUnixNano");
  const end = readTime(sent.endNanoseconds, "endTimeUnixNano");
  const replay = readReplay(attributes, system, text, statement);
  return {
    traceId,
    spanId,
    parentSpanId: readId(sent.parentSpanId, "parentSpanId", 8),
    startedAt: new Date(start),
    durationMs: start > 0 && end >= start ? end - start : undefined,
    failed: sent.statusCode === STATUS_ERROR,
    service: resource.label(Slot.service),
    system,
    namespace: attributes.label(Slot.namespace),
    source: attributes.label(Slot.source) ?? resource.label(Slot.source),
    table: attributes.label(Slot.table) ?? statement.table,
    queryHash,
    normalisedText: statement.normalisedText,
    snapshot: attributes.label(Slot.snapshot),
    snapshotPaths: attributes.texts(Slot.snapshotPaths),
    columnsUsed: inLowerCase(attributes.texts(Slot.columnsUsed)),
    layoutVersion: attributes.label(Slot.layoutVersion) ?? resource.label(Slot.layoutVersion),
    partitionsConsidered: attributes.count(Slot.partitionsConsidered),
    partitionsRead: attributes.count(Slot.partitionsRead),
    groupsConsidered: attributes.count(Slot.groupsConsidered),
    groupsRead: attributes.count(Slot.groupsRead),
    bytesOpened: attributes.count(Slot.bytesOpened),
    columns: attributes.texts(Slot.columns),
    rowsScanned: attributes.count(Slot.rowsScanned),
    rowsSurviving: attributes.counts(Slot.rowsSurviving),
    rowsReturned: attributes.count(Slot.rowsReturned),
    checksum: attributes.label(Slot.checksum),
    order: attributes.label(Slot.order),
    engineVersion: attributes.label(Slot.engineVersion),
    cachePolicy: attributes.label(Slot.cachePolicy),
    replay: typeof replay === "string" ? replay : undefined,
    obstacle: typeof replay === "string" ? undefined : replay,
  };
}

const lowered = new WeakMap<string[], string[]>();

function inLowerCase(names: string[] | undefined): string[] | undefined {
  if (!names || lowered.has(names)) return names && lowered.get(names);
  const lower = names.map((name) => name.toLowerCase());
  lowered.set(names, lower);
  return lower;
}

function sqlOfRead(text: string): string {
  try {
    if (text.length > MAX_REPLAY_BYTES) throw new Error(`it is over ${MAX_REPLAY_BYTES / 1024} KiB`);
    return storable(asSql(parseRead(text)));
  } catch (error) {
    throw new Error(`${Attribute.queryText} is no PyArrow read: ${messageOf(error)}`);
  }
}

function missing(name: string): never {
  throw new Error(`${name} is missing or all zeros`);
}

function readId(hex: string, name: string, bytes: number): string | undefined {
  if (hex === "" || (hex[0] === "0" && /^0+$/.test(hex))) return undefined;
  if (hex.length !== 2 * bytes) throw new Error(`${name} must be ${bytes} bytes`);
  return hex;
}

/** In milliseconds, and 0 when it is not set. */
function readTime(nanoseconds: number, name: string): number {
  if (!(nanoseconds >= 0 && nanoseconds <= MAX_NANOSECONDS)) throw new Error(`${name} must be nanoseconds since 1970`);
  // A double holds nanoseconds only roughly, which could put a whole millisecond into the one before it.
  return Math.round(nanoseconds / 1000) / 1000;
}
