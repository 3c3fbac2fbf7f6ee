import fc from "fast-check";
import { expect, test } from "vitest";
import { firingNotice } from "../../src/reconciler/alerts/announce.js";
import { alertRules } from "../../src/reconciler/alerts/rules.js";
import { slackMessage } from "../../src/reconciler/alerts/slack-message.js";

const SERVICE = "https://prunewatch.test";

function messageOn(table_name) {
  const notice = { ...firingNotice(alertRules()[0], "incident:7", 1, { source: "lake", table_name }), incident: 7 };
  return slackMessage({ id: 3, attempts: 1, created_at: new Date(0), notice }, SERVICE);
}

test("a page says what, where and what to do", () => {
  const { text, metadata } = messageOn("sales.orders");
  expect(text.split("\n")).toEqual([
    "*[PAGE] Pruning gave a wrong answer*",
    "A query's answer differs from its rerun with pruning off.",
    "Source: `lake`",
    "Table: `sales.orders`",
    `<${SERVICE}/incidents/7|Incident 7> · <${SERVICE}/runbook#mismatch|Runbook>`,
  ]);
  expect(metadata.event_payload).toMatchObject({
    id: 3,
    alert: "mismatch",
    status: "firing",
    drill: false,
    incident: 7,
  });
});

test("no name can mention, link, leave its code span or pass Slack's limits", () => {
  const markup = [
    "<!channel>",
    "<@U123>",
    "@here",
    "<https://x.test|bank>",
    "https://x.test",
    "`",
    "\n",
    "&".repeat(900),
    "😀",
  ];
  const name = fc.array(fc.oneof(fc.constantFrom(...markup), fc.string({ minLength: 1 })), { minLength: 1 });
  fc.assert(
    fc.property(name, (parts) => {
      const { text, blocks } = messageOn(parts.join(""));
      const field = blocks[0].fields[1];
      expect(field).toEqual({ type: "mrkdwn", verbatim: true, text: expect.stringMatching(/^Table: `[^`<>\n]+`$/) });
      expect(field.text).not.toMatch(/@\w|:\/\/|&(?!amp;|lt;|gt;)/);
      expect(field.text.length).toBeLessThanOrEqual(2000);
      expect(text.split("\n")[3]).toBe(field.text);
    }),
    { seed: 4 },
  );
});
