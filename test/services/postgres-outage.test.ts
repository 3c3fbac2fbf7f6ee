import { expect, onTestFinished, test, vi } from "vitest";
import { cli, serve } from "../support/cli.js";
import { jsonSpan, sendSpans } from "../support/otlp.js";
import { startPostgres } from "../support/postgres-server.js";

test("while Postgres is down senders are asked to retry, and the service recovers unaided", async () => {
  const postgres = await startPostgres();
  onTestFinished(postgres.remove);
  const service = await serve({ url: postgres.url });
  onTestFinished(() => service.stop());
  const spans = [jsonSpan({ "db.query.text": "SELECT 1" })];
  const get = (path) => fetch(service.url + path);

  postgres.stop();
  const refused = await sendSpans(service.url, spans);
  expect([refused.status, refused.headers.has("retry-after")]).toEqual([503, true]);
  expect([(await get("/healthz")).status, (await get("/readyz")).status]).toEqual([200, 503]);
  const migrate = await cli(["migrate"], { env: { DATABASE_URL: postgres.url.replace("@", ":hunter2@") } });
  expect(migrate).toMatchObject({ code: 2, stderr: expect.stringMatching(/^prunewatch: Cannot connect .*\n$/) });
  expect(migrate.stderr).not.toContain("hunter2");

  postgres.start();
  expect((await sendSpans(service.url, spans)).status).toBe(200);
  await vi.waitUntil(async () => (await (await get("/api/status")).json()).reasons.no_source === 1, {
    timeout: 20_000,
  });
});
