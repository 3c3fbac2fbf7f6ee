import { setTimeout as sleep } from "node:timers/promises";
import { HIDDEN_DAY, SALES, seeded } from "./data.js";
import { runWorkload, STEPS, type Step } from "./workload.js";

const FIRST_BURST = 40;
const PAUSE_MS = 2000;

const LAYOUTS = ["shuffled", "clustered", "clustered", "narrowed", "narrowed", "widened", "no-statistics"];

const SHAPES: ((day: string, product: string) => string)[] = [
  (day, product) =>
    `SELECT sum(quantity * price_cents) / 100 AS revenue FROM sales WHERE product = '${product}' AND day = DATE '${day}'`,
  (day) => `SELECT product, sum(quantity) AS sold FROM sales WHERE day = DATE '${day}' GROUP BY product`,
  (_, product) => `SELECT count(*) AS sales FROM sales WHERE product = '${product}'`,
];

/** Goes on playing the application, so that the console has something to show. `filled` is called after a first burst. */
export async function runTraffic(folder: string, url: string, stop: AbortSignal, filled: () => void): Promise<void> {
  const below = seeded(3);
  const oneOf = <Item>(items: Item[]): Item => items[below(items.length)] as Item;
  const next = (): Step => {
    if (below(6) === 0) return oneOf(STEPS.trips);
    const anyDay = new Date(Date.parse(SALES.firstDay) + below(SALES.days) * 86_400_000).toISOString().slice(0, 10);
    const sql = oneOf(SHAPES)(below(3) === 0 ? HIDDEN_DAY : anyDay, `P${10 + below(30)}`);
    return { label: "", layoutVersion: oneOf(LAYOUTS), sql };
  };
  const play = (length: number): Promise<unknown> => runWorkload(folder, url, Array.from({ length }, next));
  await play(FIRST_BURST);
  filled();
  while (await sleep(PAUSE_MS, true, { signal: stop }).catch(() => false)) await play(1 + below(3));
}
