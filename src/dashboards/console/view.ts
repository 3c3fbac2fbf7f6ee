import type { Context } from "hono";
import { z } from "zod";
import { parseInput, typedText } from "../caller.js";
import type { Selection } from "../read-panel.js";

const [MINUTE, HOUR, DAY] = [60, 3600, 86_400];

export const RANGES = {
  "15m": { seconds: 15 * MINUTE, title: "Last 15 minutes" },
  "1h": { seconds: HOUR, title: "Last hour" },
  "6h": { seconds: 6 * HOUR, title: "Last 6 hours" },
  "24h": { seconds: DAY, title: "Last 24 hours" },
  "7d": { seconds: 7 * DAY, title: "Last 7 days" },
  "30d": { seconds: 30 * DAY, title: "Last 30 days" },
  "90d": { seconds: 90 * DAY, title: "Last 90 days" },
};

export type Range = keyof typeof RANGES;

const BUCKETS = [1, 2, 5, 15, 30, ...[1, 2, 5, 15, 30].map((n) => n * MINUTE), ...[1, 3, 6, 12].map((n) => n * HOUR)];
const MOST_BUCKETS = 60;

const TIME = "must be a time in UTC, such as 2027-01-15T09:30";
const time = z.iso
  .datetime({ local: true, error: TIME })
  .refine((text) => text >= "1970", TIME)
  .transform((text) => text.replace(/Z$/, ""));

const schema = z.object({
  range: z.enum(Object.keys(RANGES) as Range[], `must be one of ${Object.keys(RANGES).join(", ")}`).optional(),
  from: time.optional(),
  to: time.optional(),
  source: typedText(1000).optional(),
  table: typedText(1000).optional(),
  baseline: typedText(1000).optional(),
  query: typedText(1000).optional(),
});

/** All that a reader has chosen. It lives in the URL, so that a link shows the same to the next person. */
export type View = z.infer<typeof schema>;

export function viewOf(context: Context): View {
  const given = Object.entries(context.req.query()).filter(([, value]) => value !== "");
  const ordered = schema.refine(({ from, to }) => !from || utc(from) < (to ? utc(to) : new Date()), {
    path: ["from"],
    error: "must be before the end of the range",
  });
  return parseInput(ordered, Object.fromEntries(given));
}

export function linkTo(path: string, view: View): string {
  const query = new URLSearchParams(Object.entries(view).filter(([, value]) => value !== undefined));
  return query.size > 0 ? `${path}?${query}` : path;
}

const utc = (text: string): Date => new Date(`${text}Z`);

/** `from` and `to` go before `range`. A young store's charts start at `oldest`, and not at a range that is mostly empty. */
export function selectionOf(view: View, usual: Range, oldest?: Date): Selection & { chartFrom: Date } {
  const to = view.to ? utc(view.to) : new Date();
  const from = view.from ? utc(view.from) : new Date(+to - 1000 * RANGES[view.range ?? usual].seconds);
  const chartFrom = oldest && oldest > from && oldest < to ? oldest : from;
  const least = (+to - +chartFrom) / 1000 / MOST_BUCKETS;
  const bucketSeconds = BUCKETS.find((seconds) => seconds >= least) ?? DAY * Math.ceil(least / DAY);
  const filters = { source: view.source, table_name: view.table, query_hash: view.query };
  return { from, to, chartFrom, bucketSeconds, filters, baseline: view.baseline };
}
