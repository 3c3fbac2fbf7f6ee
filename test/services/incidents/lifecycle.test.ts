import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { sql } from "kysely";
import { expect, test } from "vitest";
import { shutdown } from "../../../src/client/index.js";
import { readFailedQuery } from "../../../src/store/incidents/failed-queries.js";
import { readClaims } from "../../../src/store/incidents/files.js";
import { cli } from "../../support/cli.js";
import { sendSpans } from "../../support/otlp.js";
import { raiseMinimum, times, writeNumbers } from "../../support/parquet.js";
import { startWhole } from "../../support/service.js";
import { expireEverySpan } from "../../support/sums.js";

import { application, because, HIT, start, stock, until } from "./support.js";

test("a false claim warns, its mismatches page as one incident, and its setting stops the harm", async () => {
  const { url, store, orders, bad, audit, recheck, reconcile, all, get, untilIncident } = await start();
  writeNumbers(bad, raiseMinimum);
  audit();
  await untilIncident({ severity: "warning", mismatches: 0, reproduce: `prunewatch audit ${bad}` });

  const db = await application(url, orders);
  for (const offset of times(30, (index) => index)) await db.run(`${HIT} AND id > ${offset}`);
  await db.run("SELECT s FROM orders WHERE v = 2000");
  await db.run("SELECT max(id) FROM orders");
  await shutdown();
  await reconcile();
  await untilIncident({
    ...{ source: "lake", table: "orders", cause: "metadata", severity: "page", mismatches: 30, files: 1 },
    findings: [{ file: bad, row_group: 1, column: "v", kind: "min" }],
    queries: [
      { query: "select s from orders where v = ? and id > ?", mismatches: 30, exposed: 30 },
      { query: "select s from orders where v = ?", mismatches: 0, exposed: 1 },
    ],
    services: ["shop"],
    events: [{ kind: "opened" }, { kind: "escalated" }],
    reproduce: "prunewatch check --incident 1",
  });
  expect(await all()).toHaveLength(1);
  const incident = await get("/1");
  expect(incident.trace_ids).toHaveLength(10);
  expect(incident.findings[0]).not.toHaveProperty("actual");

  recheck();
  await until(async () => expect((await readClaims(store, 1))[0].ranges).toHaveLength(4));
  expect((await readClaims(store, 1))[0].ranges[1]).toMatchObject({
    claimed: { min: "1010" },
    actual: { min: "1000" },
  });

  expect((await db.runAndReadAll(HIT)).getRows()).toEqual([]);
  await db.run(incident.mitigation.setting);
  expect((await db.runAndReadAll(HIT)).getRows()).toEqual([["name-100"]]);
  await shutdown();
});

test("a mismatch belongs to the table that holds the file, through a join or a link", async () => {
  const { bad, orders, other, exports, audit, run, all, untilIncident } = await start();
  writeNumbers(bad, raiseMinimum);
  writeNumbers(join(other, "a.parquet"));
  symlinkSync(orders, join(exports, "link"));
  await run(
    "SELECT other.s FROM other JOIN orders USING (id) WHERE orders.v = 1000",
    `FROM read_parquet('${exports}/link/a.parquet') WHERE v = 1000`,
  );
  audit();
  await untilIncident(because("still there"));
  expect(await all()).toMatchObject([{ table: "orders", mismatches: 2 }]);
});

test("muting lasts until the fault is worse than the person knew", async () => {
  const { store, bad, orders, audit, run, mute, untilIncident } = await start();
  writeNumbers(bad, raiseMinimum);
  audit();
  await untilIncident({ state: "open" });
  await mute({ kind: "silenced", for: "1h", note: "tonight" });
  await untilIncident({ state: "silenced" });
  await run(HIT);
  await untilIncident({ state: "open", severity: "page" });

  await mute({ kind: "acknowledged", note: "on it" });
  await run(HIT);
  await untilIncident({ state: "acknowledged", mismatches: 2 });
  writeNumbers(join(orders, "b.parquet"), raiseMinimum);
  await untilIncident({ state: "open", files: 2 });

  await mute({ kind: "silenced", for: "1h", note: "the writer is being fixed" });
  writeNumbers(join(orders, "c.parquet"), raiseMinimum);
  await untilIncident({ state: "silenced", files: 3 });
  await sql`UPDATE prunewatch.incidents SET silenced_until = now()`.execute(store);
  await untilIncident({ state: "open" });

  await mute({ kind: "acknowledged", note: "on it" });
  await sql`UPDATE prunewatch.incidents SET last_seen_at = now() - interval '25 hours'`.execute(store);
  await run(HIT);
  await untilIncident({ state: "open" });
});

test("the commands list, show, reproduce and mute, by role and without literals", async () => {
  const tokens = ["send", "read", "operate"].map((role) => ({ name: `${role}er`, role, token: role.padEnd(16, "-") }));
  const { url, bad } = await start({ begin: startWhole, tokens });
  const as = (role, ...args) => cli([...args, "--url", url], { env: { PRUNEWATCH_TOKEN: role.padEnd(16, "-") } });
  expect(await as("read", "incidents")).toMatchObject({ code: 0, stdout: expect.stringContaining("No incidents") });
  writeNumbers(bad, raiseMinimum);
  await sendSpans(url, [stock(`${HIT} AND s = 'name-100'`)], { Authorization: `Bearer ${tokens[0].token}` });
  await until(async () =>
    expect((await as("read", "incidents")).stdout).toMatch(/1 +page +open +lake +orders +metadata/),
  );

  const reports = [
    await as("read", "incidents", "1"),
    await as("read", "incidents", "show", "1", "--json"),
    await as("operate", "check", "--incident", "1"),
    await as("operate", "check", "--incident", "1", "--json"),
  ];
  for (const { code, stdout } of reports) {
    expect(code).toBe(1);
    expect(stdout).toContain("select s from orders where v = ? and s = ?");
    expect(stdout).toContain("a value lies below min_value");
    expect(stdout).not.toMatch(/name-100|\b10[01]0\b/);
  }
  const refusals = {
    "operate role": await as("read", "incidents", "ack", "1", "--note", "mine"),
    "with the operate role": await as("read", "check", "--incident", "1"),
    "note must not be empty": await as("operate", "incidents", "ack", "1", "--note", " "),
    "for must be a number with a unit": await as("operate", "incidents", "silence", "1", "--note", "n", "--for", "4"),
    "There is no incident 9": await as("read", "incidents", "9"),
  };
  for (const [message, result] of Object.entries(refusals)) {
    expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
  }
  await as("operate", "incidents", "ack", "1", "--note", "rewriting\u001b[2J", "--by", "somebody else");
  expect((await as("read", "incidents", "1")).stdout).toContain("acknowledged by operateer: rewriting\\u{1b}[2J");

  writeNumbers(bad);
  expect((await as("operate", "check", "--incident", "1")).code).toBe(0);
  await until(async () => expect((await as("read", "incidents")).code).toBe(0));
  expect((await as("operate", "incidents", "unmute", "1", "--note", "n")).stderr).toContain("is resolved");
});

test("an incident keeps its page and its proof when its spans expire, and lets go of them once it is resolved", async () => {
  const { url, store, orders, bad, audit, reconcile, get, untilIncident } = await start();
  writeNumbers(bad, raiseMinimum);
  const auditor = audit();
  const db = await application(url, orders);
  for (const query of [HIT, "SELECT s FROM orders WHERE v = 2000", "SELECT max(id) FROM orders"]) await db.run(query);
  await shutdown();
  await reconcile();
  await untilIncident({ mismatches: 1, exposed: 2, services: ["shop"] });
  await auditor.stop();
  const count = async (table) => (await store.selectFrom(table).selectAll().execute()).length;
  const [before, failed] = [await get("/1"), await readFailedQuery(store, 1)];

  await expireEverySpan(store, -2);
  expect([await count("prunewatch.spans"), await count("prunewatch.samples")]).toEqual([0, 1]);
  expect([await get("/1"), await readFailedQuery(store, 1)]).toEqual([before, failed]);

  await sql`UPDATE prunewatch.incidents SET resolved_at = now() - interval '2 days', resolution = 'Mended.'`.execute(
    store,
  );
  const resolved = await get("/1");
  await expireEverySpan(store, -2);
  for (const name of ["samples", "snapshots", "rolled_shapes"])
    expect([name, await count(`prunewatch.${name}`)]).toEqual([name, 0]);
  expect(await count("prunewatch_private.incident_claims")).toBe(0);
  expect(await get("/1")).toEqual(resolved);
  expect(await (await fetch(`${url}/incidents/1`)).text()).toContain("select s from orders where v = ?");
});
