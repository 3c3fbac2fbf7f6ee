import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { sql } from "kysely";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { openStore } from "../../../src/store/open.js";
import { cli, serve } from "../../support/cli.js";
import { exportByGrpc, jsonSpan, PROTOBUF, post, protobufRequest, sdkSpans, sendSpans } from "../../support/otlp.js";
import { times } from "../../support/parquet.js";
import { startPostgres } from "../../support/postgres-server.js";
import { expectStoredOnce, startLoad } from "./load.js";

const QUERY = { "db.query.text": "SELECT 1" };
const PATIENCE = { timeout: 30_000 };

let [postgres, service, store] = [];
const get = (path) => fetch(service.url + path);

beforeEach(async () => {
  postgres = await startPostgres();
  service = await serve(postgres, "--grpc-port", "0");
  store = await openStore(postgres);
});

afterEach(async () => {
  await Promise.all([service.stop(), store.destroy()]);
  postgres.remove();
});

async function untilMoreIsTaken({ acknowledged }) {
  const { length } = acknowledged;
  await vi.waitUntil(() => acknowledged.length > length, PATIENCE);
}

/** As if the store had stalled. */
function whileSpansAreLocked(work) {
  return store.transaction().execute(async (transaction) => {
    await sql`LOCK prunewatch.spans IN SHARE MODE`.execute(transaction);
    return work();
  });
}

test("a database that cannot hold every character is refused, since one span would fail its whole commit", async () => {
  await sql`CREATE DATABASE western ENCODING 'LATIN1' TEMPLATE template0`.execute(store);
  await expect(openStore({ url: postgres.url.replace(/postgres$/, "western") })).rejects.toThrow(/LATIN1.*UTF8/);
});

test("while Postgres is down senders are asked to retry, and the service recovers unaided", async () => {
  const load = startLoad(
    () => service.url,
    () => QUERY,
  );
  await untilMoreIsTaken(load);
  postgres.stop();
  expect([(await get("/healthz")).status, (await get("/readyz")).status]).toEqual([200, 503]);
  const migrate = await cli(["migrate"], { env: { DATABASE_URL: postgres.url.replace("@", ":hunter2@") } });
  expect(migrate).toMatchObject({ code: 2, stderr: expect.stringMatching(/^prunewatch: Cannot connect .*\n$/) });
  expect(migrate.stderr).not.toContain("hunter2");

  postgres.start();
  await untilMoreIsTaken(load);
  await load.stop();
  expect([...load.refusals]).toEqual(["503 true"]);
  await expectStoredOnce(store, load.acknowledged);
  await vi.waitUntil(async () => (await (await get("/api/status")).json()).queued === 0, PATIENCE);
});

test("while the disk is full senders are asked to retry, and the service recovers unaided", async () => {
  // Postgres takes a limit on the size of files for a full disk, and setting one needs no privileges.
  const limitFilesTo = async (bytes) => {
    const { rows } = await sql`SELECT pid, current_setting('data_directory') AS folder FROM pg_stat_activity`.execute(
      store,
    );
    const postmaster = Number.parseInt(readFileSync(join(rows[0].folder, "postmaster.pid"), "utf8"), 10);
    for (const pid of [postmaster, ...rows.map(({ pid }) => pid)]) {
      execFileSync("prlimit", [`--pid=${pid}`, `--fsize=${bytes}:`], postgres.user);
    }
  };
  await limitFilesTo(16 * 2 ** 20);
  const wide = { ...QUERY, "db.namespace": "n".repeat(500), "db.collection.name": "t".repeat(500) };
  const load = startLoad(
    () => service.url,
    () => wide,
  );
  await vi.waitUntil(() => load.refusals.size > 0, PATIENCE);
  expect((await get("/api/status")).status).toBe(200);

  await limitFilesTo("unlimited");
  await untilMoreIsTaken(load);
  await load.stop();
  expect([...load.refusals]).toEqual(["503 true"]);
  expect(service.log.join()).toContain("could not extend file");
  await expectStoredOnce(store, load.acknowledged);
});

test("overload gets 429, and memory stays bounded however much is sent", async () => {
  const body = protobufRequest(sdkSpans(...times(400, () => ({ ...QUERY, padding: "x".repeat(10_000) }))));
  const send = async () => {
    const response = await post(service.url, body, PROTOBUF);
    await response.arrayBuffer();
    return `${response.status} ${response.headers.get("retry-after")}`;
  };
  const { answers } = await whileSpansAreLocked(async () => {
    const answers = [];
    while (answers.length * body.length < 1.5 * 2 ** 30) {
      answers.push(send());
      await Promise.race([answers.at(-1), sleep(20)]);
    }
    expect(await answers.at(-1)).toBe("429 2");
    const asPython = { ...PROTOBUF, "user-agent": "OTel-OTLP-Exporter-Python/1.40.0" };
    expect((await post(service.url, Buffer.concat([body, body]), asPython)).status).toBe(503);
    const spans = sdkSpans(...times(500, () => ({ ...QUERY, padding: "x".repeat(10_000) })));
    expect(await exportByGrpc(service.grpcUrl, spans)).toMatchObject({ code: 14 });
    expect((await get("/readyz")).status).toBe(200);
    return { answers };
  });
  expect(new Set(await Promise.all(answers))).toEqual(new Set(["200 null", "429 2"]));
  const [, peakKiB] = /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${service.pid}/status`, "utf8"));
  expect(Number(peakKiB)).toBeLessThan(800 * 1024);
  expect(await send()).toBe("200 null");
});

test("SIGTERM finishes the requests that are under way, and takes no new ones", async () => {
  const [overHttp, overGrpc] = [[jsonSpan(QUERY)], sdkSpans(QUERY)];
  const { underWay } = await whileSpansAreLocked(async () => {
    const sent = [
      sendSpans(service.url, overHttp).then(({ status }) => status),
      exportByGrpc(service.grpcUrl, overGrpc),
    ];
    await vi.waitUntil(async () => (await sql`SELECT FROM pg_locks WHERE NOT granted`.execute(store)).rows.length > 0);
    await sleep(500);
    const exit = service.stop();
    await vi.waitFor(() => expect(get("/healthz")).rejects.toThrow(), PATIENCE);
    return { underWay: Promise.all([...sent, exit]) };
  });
  expect(await underWay).toEqual([200, undefined, 0]);
  await expectStoredOnce(store, [overHttp[0].spanId, overGrpc[0].spanContext().spanId]);
});
