import { expect, test } from "vitest";
import { json } from "../../src/collector/otlp/json.js";
import { vetReplay } from "../../src/collector/read-replay.js";
import { readSpan } from "../../src/collector/read-span.js";
import { jsonRequest, jsonSpan } from "../support/otlp.js";

function read(text, system = "postgresql", more = {}) {
  const [decode] = json.decode(
    Buffer.from(jsonRequest([jsonSpan({ "db.system.name": system, "db.query.text": text, ...more })])),
  );
  const span = readSpan(decode());
  vetReplay(span);
  return span;
}

test.each([
  ["ALTER ROLE bob PASSWORD 'hunter2'", "refused"],
  ["INSERT INTO users VALUES (1, 'hunter2')", "refused"],
  ["SELECT 1; INSERT INTO users VALUES ('hunter2')", "refused"],
  ["WITH made AS (INSERT INTO users VALUES ('hunter2') RETURNING id) TABLE made", "refused"],
  ["WITH one AS (SELECT 1) UPDATE users SET word = 'hunter2'", "refused"],
  ["SELECT * FROM dblink('host=db password=hunter2', 'SELECT 1') AS t (a int)", "not_replayable"],
  ["SELECT linked('postgres://bob:hunter2@db/app')", "not_replayable"],
  ["SELECT pgp_sym_decrypt(card, 'hunter2') FROM users", "not_replayable"],
  ["SELECT * FROM s3('https://lake/a', 'key', 'hunter2')", "not_replayable", "clickhouse"],
  ["SELECT * FROM icebergS3Cluster('c', 'https://lake/a', 'key', 'hunter2')", "not_replayable", "clickhouse"],
  ["SELECT * FROM remoteSecure('db', app.t, 'bob', 'hunter2')", "not_replayable", "clickhouse"],
])("nothing secret is kept of %s", (sql, reason, system = "postgresql") => {
  for (const span of [
    read(sql, system),
    read("SELECT ?", system, { "prunewatch.query.replay": JSON.stringify({ sql }) }),
  ]) {
    expect(span.obstacle.reason).toBe(reason);
    expect(JSON.stringify(span)).not.toContain("hunter2");
  }
});

test.each([
  "SELECT id FROM t WHERE doc ? 'a'",
  "SELECT id FROM t WHERE doc->'a' ?| array['b'] AND (doc) ?& '{a}' AND doc @? '$.a' AND doc ? t.key",
  "WITH few AS (SELECT 'insert into' AS password, remote FROM t) TABLE few;",
])("%s is kept for replay", (sql) => {
  expect(read(sql).replay).toBe(JSON.stringify({ sql }));
});

test.each([
  "v = ?",
  "doc ? ?",
  "v IN (?, ?)",
  "v BETWEEN ? AND ?",
  "day > date ? AND ok",
  "v LIKE ?||name",
  "ok LIMIT ?",
])("%s is sanitised", (filter) => {
  expect(read(`SELECT id FROM t WHERE ${filter}`).obstacle.detail).toContain("sanitised");
});

test("a replay that nests too deeply to be written again is not kept, since it would fail its whole commit", () => {
  const replay = `{"sql":"SELECT $1","parameters":[{"name":"1","value":${"[".repeat(50_000)}${"]".repeat(50_000)}}]}`;
  const span = read("SELECT $1", "postgresql", { "prunewatch.query.replay": replay });
  expect(span.obstacle?.reason).toBe("not_replayable");
});

test("a start on a whole millisecond is kept exactly", () => {
  for (let at = 1_796_580_318_860; at < 1_796_580_318_880; at++) {
    const [decode] = json.decode(Buffer.from(jsonRequest([jsonSpan({ "db.query.text": "SELECT 1" }, { at })])));
    expect(readSpan(decode()).startedAt.getTime()).toBe(at);
  }
});
