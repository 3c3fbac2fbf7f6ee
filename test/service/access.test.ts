import { request } from "node:http";
import { expect, onTestFinished, test, vi } from "vitest";
import { createApp } from "../../src/cli/service/app.js";
import { exportByGrpc, jsonSpan, sdkSpans, sendSpans } from "../support/otlp.js";
import { scratchFolders } from "../support/scratch.js";
import { quiet, startCollector } from "../support/service.js";

const scratch = scratchFolders();
const QUERY = { "db.query.text": "SELECT 1" };

const statusOf = (base, path, headers) =>
  new Promise((resolve) =>
    request(base + path, { headers }, (response) => resolve(response.resume().statusCode)).end(),
  );

test("a web page cannot use the loopback service", async () => {
  const { url, store, stop } = await startCollector(scratch());
  onTestFinished(stop);
  expect(await statusOf(url, "/api/status", { host: "rebound.example" })).toBe(403);
  expect(await statusOf(url, "/api/status", { host: "127.0.0.1.example:4318" })).toBe(403);
  expect((await sendSpans(url, [jsonSpan(QUERY)], { origin: "https://page.example" })).status).toBe(403);
  expect(await statusOf(url, "/api/status", { origin: "null" })).toBe(403);
  expect(await statusOf(url, "/api/status", { origin: url })).toBe(200);
  expect(await store.selectFrom("prunewatch.spans").selectAll().execute()).toEqual([]);
});

test("with tokens, each route but the health checks takes the right role", async () => {
  const tokens = ["send", "read", "operate"].map((role) => ({ name: role, role, token: `${role}-0123456789abcdef` }));
  const guarded = await startCollector(scratch(), { tokens });
  const statuses = async (role) => {
    const headers = { authorization: `Bearer ${role}-0123456789abcdef` };
    const reads = ["/api/status", "/healthz", "/readyz"].map((path) => statusOf(guarded.url, path, headers));
    return [(await sendSpans(guarded.url, [], headers)).status, ...(await Promise.all(reads))];
  };
  expect(await statuses("wrong")).toEqual([401, 401, 200, 200]);
  expect(await statuses("send")).toEqual([200, 403, 200, 200]);
  expect(await statuses("read")).toEqual([403, 200, 200, 200]);
  expect(await statuses("operate")).toEqual([403, 200, 200, 200]);
  expect(await exportByGrpc(guarded.grpcUrl, sdkSpans(QUERY))).toMatchObject({ code: 16 });
  for (const [role, code] of [
    ["wrong", 16],
    ["read", 7],
    ["send", undefined],
  ]) {
    vi.stubEnv("OTEL_EXPORTER_OTLP_HEADERS", `authorization=Bearer ${role}-0123456789abcdef`);
    expect((await exportByGrpc(guarded.grpcUrl, sdkSpans(QUERY)))?.code).toBe(code);
  }
  vi.unstubAllEnvs();

  const { routes } = createApp(guarded.store, guarded.config, () => true, quiet);
  const others = routes.filter(({ path }) => !/^\/(healthz|readyz)$/.test(path));
  expect(others.length).toBeGreaterThan(30);
  for (const { method, path } of others) {
    for (const headers of [{}, { authorization: "Bearer wrong-0123456789abcdef" }]) {
      const address = guarded.url + path.replace(/[:*][^/]*/g, "1");
      const { status } = await fetch(address, { method: method === "ALL" ? "POST" : method, headers });
      expect([path, status]).toEqual([path, 401]);
    }
  }
  await guarded.stop();
});
