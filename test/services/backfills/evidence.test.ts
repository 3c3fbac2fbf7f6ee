import { hash } from "node:crypto";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { sql } from "kysely";
import { describe, expect, onTestFinished, test } from "vitest";
import { signOffBackfill } from "../../../src/cli/commands/backfill/commands.js";
import { openSeal, signReport } from "../../../src/dashboards/backfills/seal.js";
import { Signer } from "../../../src/dashboards/backfills/signer.js";
import { checkLedger } from "../../../src/store/backfills/ledger.js";
import { cli } from "../../support/cli.js";
import { scratchFolders } from "../../support/scratch.js";
import { startWhole } from "../../support/service.js";
import { sourceOf } from "../../support/sources.js";
import { rows, tableAt } from "./support.js";

const scratch = scratchFolders();
const MARKUP = `=1+1 <script>alert("x")</script>`;

async function start(options = {}) {
  const folder = scratch();
  const table = await tableAt(join(folder, "orders"), "orders", () => service).fillDays();
  const source = sourceOf({ tables: { orders: table.folder }, budget: { auditShare: 0 } });
  const service = await startWhole(folder, { sources: [source], ...options });
  onTestFinished(service.stop);
  const environment = { PRUNEWATCH_URL: service.url, XDG_CONFIG_HOME: folder };
  const backfill = (args, env = {}) => cli(["backfill", ...args], { cwd: folder, env: { ...environment, ...env } });
  const verify = async (text, ...args) => {
    writeFileSync(join(folder, "copy"), typeof text === "string" ? text : JSON.stringify(text));
    const { code, stdout } = await backfill(["verify", "copy", ...args]);
    return `${code} ${stdout}`;
  };
  return { ...service, folder, table, backfill, verify };
}

/** A service with one backfill that has passed, and its report. */
async function startWithReport() {
  const service = await start();
  await service.table.begin({ where: "day = 2 AND name <> 'a secret'", reason: MARKUP });
  await service.table.write("day=2/a.parquet", rows(0));
  return { ...service, report: await service.table.end() };
}

/** As the database's owner can. */
const tamper = (store, statement) =>
  sql.raw(`ALTER TABLE prunewatch.ledger DISABLE TRIGGER append_only; ${statement}`).execute(store);

describe("reports", () => {
  test("each format verifies, keeps users' text as text and holds no literal, and any edit is caught", async () => {
    const { backfill, verify, folder, report } = await startWithReport();
    expect((await backfill(["report", "orders", "--html", "r.html", "--csv", "r.csv"])).code).toBe(0);
    const [html, csv] = ["r.html", "r.csv"].map((name) => readFileSync(join(folder, name), "utf8"));
    const json = (await backfill(["report", "orders", "--json"])).stdout;
    for (const text of [json, html, csv]) {
      expect(await verify(text)).toMatch(/^0 copy: intact/);
      expect(text).not.toContain("secret");
      expect(await verify(text.replace("ann", "bob"))).toMatch(/^1 copy: altered/);
      for (const edited of [text.slice(0, -9), `${text}more\n`]) expect(openSeal(edited)).toBeUndefined();
    }

    expect(await verify(`\ufeff${json.replaceAll("\n", "\r\n")}`)).toMatch(/^0 copy: intact/);
    expect(await verify(`\ufeff${html.replaceAll("\n", "\r\n")}`)).toMatch(/^1 .*other line endings/s);
    expect(await verify(csv.replaceAll("\r\n", "\n"))).toMatch(/^1 .*other line endings/s);

    expect(html).toContain("&lt;script&gt;");
    expect(html).not.toMatch(/<script|<link|src=|href=|url\(|@import/);
    expect(csv).toContain(`"'=1+1 <script>`);
    expect(statSync(join(folder, "signing-key.pem")).mode & 0o777).toBe(0o600);

    expect(openSeal(JSON.stringify(Object.fromEntries(Object.entries(report).reverse())))).toEqual(report.seal);
    expect(openSeal(json.replace("{", '{"state": "failed",'))).toBeUndefined();
    for (const [from, to] of [
      [/: null/, ": 1e999"],
      [/: 0\b/, ": -0"],
      [/: 600\b/, ": 600.00000000000000001"],
      ['"passed"', '"\\u0070assed"'],
      ['"seal": {', '"seal": {"__proto__": "approved",'],
    ]) {
      expect(openSeal(json.replace(from, to)), to).toBeUndefined();
    }
    expect(openSeal(json.replaceAll("<", "\\u003c"))).toBeDefined();
    for (const edited of [csv.replace(/\r\n$/, ",\r\n"), html.replace(/ -->\n$/, "0 -->\n")])
      expect(openSeal(edited)).toBeUndefined();
    for (const seal of [
      { ledger_head: { seq: 1, hash: "" } },
      { note: "approved" },
      { signature: `${report.seal.signature}!` },
    ]) {
      expect(openSeal(JSON.stringify({ ...report, seal: { ...report.seal, ...seal } }))).toBeUndefined();
    }
  });

  test("a report that was signed again with another key is never intact", async () => {
    const { backfill, verify, folder, report } = await startWithReport();
    const key = (await backfill(["key"])).stdout.trim();
    const { seal, ...edited } = { ...report, reason: "another" };
    const forged = signReport(edited, new Signer(join(folder, "other.pem")));
    expect(await verify(forged)).toMatch(/^1 .*not the service's key/s);
    expect(await verify(forged, "--offline", "--key", key)).toMatch(/^1 .*not with the key that you gave/s);
    expect(await verify(forged, "--offline")).toMatch(/^3 copy: unconfirmed/);
    expect(await verify(report, "--offline", "--key", key)).toMatch(/^0 copy: intact/);
  });

  test("erasing the values leaves the evidence and the chain", async () => {
    const { store, table, verify, report } = await startWithReport();
    const { rows: kept } = await sql`SELECT ledger::text FROM prunewatch.ledger`.execute(store);
    expect(JSON.stringify(kept)).not.toMatch(/secret|day=2/);
    await store.deleteFrom("prunewatch_private.ledger_values").execute();
    const erased = await table.report();
    expect(erased).toMatchObject({ state: "passed", names_erased: true, ledger: { problem: null } });
    expect(erased.partitions[1]).toEqual({ ...report.partitions[1], partition: "(erased)" });
    expect(await verify(report)).toMatch(/^0/);
  });
});

describe("the ledger", () => {
  test("the database refuses to update, delete or truncate it", async () => {
    const { store } = await startWithReport();
    for (const statement of [
      "UPDATE prunewatch.ledger SET actor = 'x'",
      "DELETE FROM prunewatch.ledger",
      "TRUNCATE prunewatch.ledger",
      "SET LOCAL session_replication_role = replica; DELETE FROM prunewatch.ledger",
    ]) {
      await expect(sql.raw(statement).execute(store)).rejects.toThrow(/append-only/);
    }
  });

  test("an edit to any column of a row breaks the chain, and so does a missing row", async () => {
    const { store } = await startWithReport();
    const edits = [
      ...["backfill", "source", "table_name", "actor", "evidence", "values_digest", "previous", "hash"].map(
        (name) => `${name} = ${name} || ' '`,
      ),
      ...["stated_actor = 'x'", "at = at + interval '1 ms'", "kind = 'fixed'", "summary = '{}'", "seq = seq + 5"],
    ];
    for (const statement of [
      ...edits.map((edit) => `UPDATE prunewatch.ledger SET ${edit} WHERE seq = 2`),
      "UPDATE prunewatch_private.ledger_values SET body = replace(body, 'day=2', 'day=9')",
      "DELETE FROM prunewatch.ledger WHERE seq = 1",
      "DELETE FROM prunewatch.ledger WHERE seq = 2",
      "DELETE FROM prunewatch.ledger_head",
    ]) {
      const transaction = await store.startTransaction().execute();
      await tamper(transaction, statement);
      const { problem } = await checkLedger(transaction).finally(() => transaction.rollback().execute());
      expect(problem, statement).toMatch(/ledger/);
    }
    expect((await checkLedger(store)).problem).toBeNull();
  });

  test("an edited row fails verify and report, and stops sign-off", async () => {
    const { store, backfill, verify, report, table } = await startWithReport();
    await tamper(store, "UPDATE prunewatch.ledger SET actor = 'bob'");
    expect(await verify(report)).toMatch(/^1 .*Entry 1 of the ledger was altered/s);
    expect(await verify(await table.report(), "--offline")).toMatch(/^1 .*already broken/s);
    expect((await backfill(["report", "orders"])).code).toBe(1);
    expect((await backfill(["sign-off", "orders", "--by", "ann"])).stderr).toMatch(/Nothing can be signed off/);
  });

  test("a kept report exposes a ledger that was rewritten or cut short with all its hashes put right", async () => {
    const { store, verify, report } = await startWithReport();
    const last = await store
      .selectFrom("prunewatch.ledger")
      .selectAll()
      .select(sql`summary::text`.as("text"))
      .where("seq", "=", 2)
      .executeTakeFirst();
    const { previous, at, kind, backfill, source, table_name, text, evidence, values_digest } = last;
    const fields = [
      previous,
      2,
      at,
      kind,
      backfill,
      source,
      table_name,
      "bob",
      null,
      text,
      hash("sha256", evidence),
      values_digest,
    ];
    const forged = hash("sha256", JSON.stringify(fields));
    await tamper(
      store,
      `UPDATE prunewatch.ledger SET actor = 'bob', hash = '${forged}' WHERE seq = 2; UPDATE prunewatch.ledger_head SET hash = '${forged}'`,
    );
    expect((await checkLedger(store)).problem).toBeNull();
    expect(await verify(report)).toMatch(/^1 .*rewritten at or before entry 2/s);

    await tamper(
      store,
      `DELETE FROM prunewatch.ledger WHERE seq = 2; UPDATE prunewatch.ledger_head SET seq = 1, hash = '${previous}'`,
    );
    expect((await checkLedger(store)).problem).toBeNull();
    expect(await verify(report)).toMatch(/^1 .*cut short/s);
  });
});

describe("sign-off", () => {
  test("not before the end, not by the author, not twice, and not without an exception if it failed", async () => {
    const { table, backfill, url } = await start();
    const sign = (by, exception?) => signOffBackfill("orders", { url, by, exception });
    await table.begin({ expectUnchanged: true });
    await expect(sign("cy")).rejects.toThrow(/has not ended/);
    table.remove("day=1");
    expect((await backfill(["end", "orders", "--by", "bo"])).code).toBe(1);
    for (const by of ["ann", " ANN", "a\u200bnn", "bo"])
      await expect(sign(by, "fine")).rejects.toThrow(/author cannot sign off/);
    await expect(sign(undefined, "fine")).rejects.toThrow(/--by/);
    await expect(sign("cy")).rejects.toThrow(/needs an exception/);
    await expect(sign("cy", " ")).rejects.toThrow(/must not be empty/);
    expect((await backfill(["sign-off", "orders", "--by", "cy", "--exception", "day 1 was due to go"])).code).toBe(0);
    await expect(sign("Cy", "again")).rejects.toThrow(/already signed off/);
    expect(await table.report()).toMatchObject({
      state: "failed",
      sign_offs: [{ by: { name: "cy" }, exception: "day 1 was due to go" }],
    });
  });

  test("nobody acts under a blank name or the service's, and an end that names nobody is not the author's", async () => {
    const { table, backfill, url } = await start();
    for (const by of ["\u200b", "\u2800 ", "prunewatch", "Prune\u200bWatch", "(not stated)"])
      await expect(table.begin({ by })).rejects.toThrow(/must not be empty|keeps for itself/);
    await table.begin();
    expect((await table.end()).ended.by.name).toBe("(not stated)");

    await table.begin({}, "left");
    await backfill(["abandon", "left", "--by", "bo", "--reason", "r"]);
    const sign = (by, exception) => signOffBackfill("left", { url, by, exception });
    await expect(sign("bo", "fine")).rejects.toThrow(/author cannot/);
    await expect(sign("cy", "\u200b")).rejects.toThrow(/must not be empty/);
  });

  test("with tokens, the actor is the token's name, whatever --by says", async () => {
    const tokens = [
      ["pipeline", "operate"],
      ["pipeline", "sign_off"],
      ["ann", "sign_off"],
      ["audit", "sign_off"],
      ["guest", "read"],
    ].map(([name, role]) => ({ name, role, token: `${name}-${role}`.padEnd(16, "-") }));
    const { backfill } = await start({ tokens });
    const as = (index, ...args) => backfill(args, { PRUNEWATCH_TOKEN: tokens[index].token });
    const begin = ["begin", "b", "--source", "lake", "--table", "ORDERS", "--reason", "r", "--by", "ann"];
    expect((await as(4, ...begin)).stderr).toMatch(/operate role/);
    expect((await as(0, ...begin)).code).toBe(0);
    expect((await as(3, "end", "b")).stderr).toMatch(/operate role/);
    expect((await as(0, "end", "b")).code).toBe(0);
    expect((await as(0, "sign-off", "b")).stderr).toMatch(/sign_off role/);
    for (const author of [1, 2])
      expect((await as(author, "sign-off", "b", "--by", "cy")).stderr).toMatch(/author cannot/);
    const { begun, sign_offs } = JSON.parse((await as(3, "sign-off", "b", "--json")).stdout);
    expect([begun.by, sign_offs[0].by]).toEqual([
      { name: "pipeline", stated: "ann" },
      { name: "audit", stated: null },
    ]);
  });
});
