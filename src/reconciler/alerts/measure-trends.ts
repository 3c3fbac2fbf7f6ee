import { setImmediate as yieldTurn } from "node:timers/promises";
import {
  holdsMoreThan,
  type Period,
  type Reading,
  readDecidedSpans,
  readFirstSpans,
  replaceTrends,
} from "../../store/alerts/trends.js";
import type { Store } from "../../store/schema.js";
import { compare } from "./compare.js";

const MINUTE = 60;
/** The last five minutes are left out, because the audit and the reruns have not had their chance at them. */
const RECENT: Period = [35 * MINUTE, 5 * MINUTE];
const BEFORE: Period = [(24 * 60 + 35) * MINUTE, 35 * MINUTE];
const SPANS_OF_PERIOD = 3000;
const SLICES = 30;
const VERDICTS = 1000;

/** Reads a bounded sample, so it costs the same however many spans there are. */
export async function measureTrends(store: Store): Promise<void> {
  const recent = await sample(store, RECENT);
  const before = recent.length > 0 ? await sample(store, BEFORE) : [];
  const decided = before.length > 0 ? await readDecidedSpans(store, VERDICTS) : [];
  await replaceTrends(store, compare({ before, recent, decided }));
}

/** All of the period's spans if they are few, or else the first ones of each slice. */
async function sample(store: Store, period: Period): Promise<Reading[]> {
  const limit = (await holdsMoreThan(store, period, SPANS_OF_PERIOD)) ? SPANS_OF_PERIOD / SLICES : SPANS_OF_PERIOD;
  const [from, to] = period;
  const width = (from - to) / SLICES;
  const readings: Reading[] = [];
  for (let start = from; start > to; start -= width) {
    readings.push(...(await readFirstSpans(store, [start, start - width], limit)));
    // The embedded store answers without I/O, and the collector needs the thread too.
    await yieldTurn();
  }
  return readings;
}
