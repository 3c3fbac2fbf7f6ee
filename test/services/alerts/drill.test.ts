import { expect, test } from "vitest";
import { cli } from "../../support/cli.js";
import { freePort } from "../../support/ports.js";
import { startWebhookSink } from "../../support/webhook-sink.js";
import { start } from "./support.js";

const drill = (url, ...extra) => cli(["drill", "--url", url, ...extra]);

test("with nowhere to send the alert, the drill says so and does not pass", async () => {
  const { code, stdout } = await drill((await start()).url);
  expect([code, stdout]).toEqual([3, expect.stringContaining("no alert was shown to go out. Set alerts.webhook")]);
});

test("a webhook that refuses, and an Alertmanager that is not there, fail it", async () => {
  const sink = await startWebhookSink(() => [404]);
  const { url } = await start({ webhook: sink.url });
  const { code, stdout } = await drill(url, "--wait", "2s", "--alertmanager", `http://127.0.0.1:${await freePort()}`);
  expect(code).toBe(1);
  expect(stdout).toMatch(
    /FAIL {2}webhook: not taken in \d attempts? \(HTTP 404\).*\nFAIL {2}alertmanager: nothing answers/,
  );
  expect(stdout).not.toContain("s3cr3t");
});

test("the notice needs a reconciler, which may be another process and alone know the webhook", async () => {
  const sink = await startWebhookSink();
  const front = await start({ only: "collector", webhook: sink.url });
  const alone = await drill(front.url, "--wait", "500ms");
  expect([alone.code, alone.stdout]).toEqual([1, expect.stringContaining("no reconciler is running")]);

  await start({ location: front.location, only: "reconciler", webhook: sink.url });
  await sink.until(1);
  const unaware = await start({ location: front.location, only: "dashboards" });
  expect((await drill(unaware.url)).code).toBe(0);
});

test("a drill does not pass while real mismatches are kept quiet", async () => {
  const { code, stdout } = await drill((await start({ alerts: { disabled: ["mismatch"] } })).url);
  expect([code, stdout]).toEqual([1, expect.stringContaining("A real mismatch would raise no alert.")]);
});
