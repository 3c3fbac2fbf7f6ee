import { Attribute } from "../core/attributes.js";
import { messageOf } from "../core/errors.js";
import { isRecord } from "../core/json.js";
import { OWN_QUERY_MARK } from "../core/own-queries.js";
import { MAX_REPLAY_BYTES } from "../core/replay.js";
import type { Span } from "../core/span.js";
import { shapeOf } from "../core/sql/shape.js";
import { firstTable, isQuery, knowsLiteralsOf, splitStatements, tokenise } from "../core/sql/tokens.js";
import { storable } from "../core/text.js";
import { asSql, parseRead } from "../engines/pyarrow/read.js";
import { Attributes } from "./otlp/attributes.js";
import { readReplay } from "./read-replay.js";

const STATUS_ERROR = 2;
const MAX_NANOSECONDS = 2 ** 64;
const NOT_SQL = /redis|valkey|memcached|mongodb|elasticsearch|opensearch|dynamodb|couchdb|neo4j/;
/** Their stock instrumentations send no table, and what follows FROM is never a literal. */
const NAMES_NO_TABLE = new Set(["postgresql", "clickhouse", "pyarrow"]);
const TRANSACTION_CONTROL = /^(begin|start|commit|end|rollback|abort|savepoint|release)$/i;

/** Undefined for a span that is not a query. Throws for one that is malformed. */
export function readSpan(decoded: unknown, resource: Attributes): Span | undefined {
  if (!isRecord(decoded)) throw new Error("a span must be an object");
  const traceId = requireId(decoded.traceId, "traceId", 16);
  const spanId = requireId(decoded.spanId, "spanId", 8);
  const attributes = new Attributes(decoded.attributes);
  const system = attributes.label(Attribute.system)?.toLowerCase();
  const text = attributes.text(Attribute.queryText);
  const givenHash = attributes.label(Attribute.queryHash);
  if (NOT_SQL.test(system ?? "") || text?.startsWith(OWN_QUERY_MARK)) return undefined;

  const sql = system === "pyarrow" && text ? sqlOfRead(text) : text;
  const tokens = tokenise(sql?.slice(0, MAX_REPLAY_BYTES) ?? "", system);
  const shape = tokens.length > 0 ? shapeOf(tokens) : undefined;
  const queryHash = givenHash ?? shape?.hash;
  const isControl = TRANSACTION_CONTROL.test(tokens[0]?.text ?? "") && splitStatements(tokens).length === 1;
  if (!queryHash || isControl) return undefined;
  const mayShowText = system ? knowsLiteralsOf(system) : isQuery(tokens);

  const start = readTime(decoded.startTimeUnixNano, "startTimeUnixNano");
  const end = readTime(decoded.endTimeUnixNano, "endTimeUnixNano");
  return {
    traceId,
    spanId,
    parentSpanId: readId(decoded.parentSpanId, "parentSpanId", 8),
    startedAt: new Date(start || Date.now()),
    durationMs: start > 0 && end >= start ? end - start : undefined,
    failed: isRecord(decoded.status) && decoded.status.code === STATUS_ERROR,
    service: resource.label(Attribute.service),
    system,
    namespace: attributes.label(Attribute.namespace),
    source: attributes.label(Attribute.source) ?? resource.label(Attribute.source),
    table:
      attributes.label(Attribute.table) ??
      (NAMES_NO_TABLE.has(system ?? "") ? firstTable(tokens)?.slice(0, 255) : undefined),
    queryHash,
    normalisedText: shape && mayShowText ? storable(shape.text) : undefined,
    snapshot: attributes.label(Attribute.snapshot),
    snapshotPaths: attributes.texts(Attribute.snapshotPaths),
    columnsUsed: attributes.texts(Attribute.columnsUsed)?.map((name) => name.toLowerCase()),
    layoutVersion: attributes.label(Attribute.layoutVersion) ?? resource.label(Attribute.layoutVersion),
    partitionsConsidered: attributes.count(Attribute.partitionsConsidered),
    partitionsRead: attributes.count(Attribute.partitionsRead),
    groupsConsidered: attributes.count(Attribute.groupsConsidered),
    groupsRead: attributes.count(Attribute.groupsRead),
    bytesOpened: attributes.count(Attribute.bytesOpened),
    columns: attributes.texts(Attribute.columns),
    rowsScanned: attributes.count(Attribute.rowsScanned),
    rowsSurviving: attributes.counts(Attribute.rowsSurviving),
    rowsReturned: attributes.count(Attribute.rowsReturned),
    checksum: attributes.label(Attribute.checksum),
    order: attributes.label(Attribute.order),
    engineVersion: attributes.label(Attribute.engineVersion),
    cachePolicy: attributes.label(Attribute.cachePolicy),
    ...readReplay(attributes, system, text, tokens),
  };
}

function sqlOfRead(text: string): string {
  try {
    if (text.length > MAX_REPLAY_BYTES) throw new Error(`it is over ${MAX_REPLAY_BYTES / 1024} KiB`);
    return asSql(parseRead(text));
  } catch (error) {
    throw new Error(`${Attribute.queryText} is no PyArrow read: ${messageOf(error)}`);
  }
}

function requireId(value: unknown, name: string, bytes: number): string {
  const id = readId(value, name, bytes);
  if (!id) throw new Error(`${name} is missing or all zeros`);
  return id;
}

/** Bytes in protobuf, and hex in either case in JSON. */
function readId(value: unknown, name: string, bytes: number): string | undefined {
  const hex = Buffer.isBuffer(value) ? value.toString("hex") : String(value ?? "").toLowerCase();
  if (/^0*$/.test(hex)) return undefined;
  if (hex.length !== 2 * bytes || /[^\da-f]/.test(hex))
    throw new Error(`${name} must be ${bytes} bytes (in JSON, as hex)`);
  return hex;
}

/** In milliseconds, and 0 when it is not set. */
function readTime(value: unknown, name: string): number {
  const nanoseconds = Number(String(value ?? 0));
  if (!(nanoseconds >= 0 && nanoseconds <= MAX_NANOSECONDS)) throw new Error(`${name} must be nanoseconds since 1970`);
  return nanoseconds / 1e6;
}
