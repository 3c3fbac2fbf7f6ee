import { JsonTraceSerializer } from "@opentelemetry/otlp-transformer";
import { HTTPException } from "hono/http-exception";
import { expect } from "vitest";
import { statementOf } from "../../src/collector/known-statements.js";
import { decodeRequest } from "../../src/collector/otlp/encoding.js";
import { json } from "../../src/collector/otlp/json.js";
import { protobuf } from "../../src/collector/otlp/protobuf.js";
import { vetReplay } from "../../src/collector/read-replay.js";
import { readSpan } from "../../src/collector/read-span.js";
import { describeStatement } from "../../src/collector/statement.js";
import { Attribute } from "../../src/core/attributes.js";
import { SpanRows } from "../../src/store/span-rows.js";
import { protobufRequest, sdkSpans } from "../support/otlp.js";
import { times } from "../support/parquet.js";
import { fuzz, orRefusal, SLIP } from "./fuzz.js";
import { mutateBytes, mutateJson, mutateText } from "./mutations.js";

const QUERY = {
  "db.system.name": "duckdb",
  "db.query.text": "SELECT é FROM t WHERE n = 1",
  "prunewatch.query.replay": '{"sql":"SELECT 1"}',
  "prunewatch.columns": ["a", "b"],
  "prunewatch.rows.surviving": [2 ** 40, 0],
  other: 0.5,
};
const jsonOf = (spans) => Buffer.from(JsonTraceSerializer.serializeRequest(spans));
const VALID = sdkSpans(QUERY, QUERY);

/** Each span as it would be stored, or "rejected". */
function read(encoding, body) {
  return decodeRequest(encoding, body).map((decode) => {
    try {
      const span = readSpan(decode());
      if (span) vetReplay(span);
      return span;
    } catch (error) {
      expect(error.message).not.toMatch(SLIP);
      return "rejected";
    }
  });
}

function toRows(spans) {
  const rows = new SpanRows(0);
  for (const span of spans) if (span?.traceId) rows.add(span);
  return rows.select(rows.distinct());
}

fuzz("damaged protobuf is refused or read", 500, (random) =>
  orRefusal(HTTPException, () => toRows(read(protobuf, mutateBytes(random, protobufRequest(VALID))))),
);

fuzz("damaged JSON is refused or read", 300, (random) => {
  const body = random.below(4)
    ? Buffer.from(JSON.stringify(mutateJson(random, JSON.parse(jsonOf(VALID)))) ?? "")
    : mutateBytes(random, jsonOf(VALID));
  return orRefusal(HTTPException, () => toRows(read(json, body)));
});

fuzz("protobuf and JSON give the same spans", 150, (random) => {
  const text = () => times(random.below(12), () => random.pick(["a", "b", "\0", "é", "😀", "'"])).join("");
  const number = () => random.pick([0, 127, 2 ** 21, 2 ** 28, 2 ** 32, 2 ** 53 - 1, -1, 0.5]) + random.below(2);
  const value = () =>
    random.pick([text, text, number, () => times(random.below(3), random.pick([text, number])), () => true])();
  const attributes = () =>
    Object.fromEntries(times(random.below(3), () => [random.pick(Object.values(Attribute)), value()]));
  const spans = sdkSpans(...times(5, () => ({ ...QUERY, ...attributes() })));
  expect(read(protobuf, protobufRequest(spans))).toEqual(read(json, jsonOf(spans)));
});

fuzz("a statement that is remembered is described as if it were new", 400, (random) => {
  const pieces = [..."'\"`\\$?.-;#e1 \né", "''", "--", "/*", "*/", "$a$", " 2 ", "'x'", "0x"];
  const sql = mutateText(
    random,
    `SELECT "c 1", 1.5, 'a' FROM t2 WHERE d = $1 AND e IN (7, '8')`,
    pieces,
  ).toWellFormed();
  const system = random.pick(["postgresql", "mysql", "clickhouse", undefined]);
  const content = () => times(random.below(3), () => random.pick(['"', "`", "$a$", "*/", "\n", "x y", ";"])).join("");
  for (const _variant of [1, 2, 3]) {
    const text = sql.replace(/'[^']*'|\d+/g, (found) => (found[0] === "'" ? `'${content()}'` : `${random.below(100)}`));
    expect(statementOf(text, system)).toEqual(describeStatement(text, system));
  }
});
