import { applyRetention } from "../../src/store/retention/apply-retention.js";
import { mergeMarks, rollUpPeriod } from "../../src/store/rollups.js";

export const DAY = 86_400;

export async function rollUp(store, { periods = Number.POSITIVE_INFINITY, settleSeconds = 0 } = {}) {
  await mergeMarks(store);
  for (let done = 0; done < periods && (await rollUpPeriod(store, settleSeconds)); done++);
}

/** One pass of retention. */
export async function expire(store, spanDays, rollupDays = 400) {
  for await (const _ of applyRetention(store, { spansSeconds: spanDays * DAY, rollupsSeconds: rollupDays * DAY }, 0));
}

/** As if days had passed: even today's spans are summed and dropped. */
export async function expireEverySpan(store, rollupDays = 400) {
  await rollUp(store, { settleSeconds: -2 * DAY });
  await expire(store, -2, rollupDays);
}
