import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";
import { jsonSpan, sendSpans } from "../../support/otlp.js";
import { times } from "../../support/parquet.js";

/** Senders that never pause and, as exporters do, send a batch again until it is acknowledged. */
export function startLoad(urlOf, attributesOf, { senders = 3, batch = 50 } = {}) {
  const load = { acknowledged: [], refusals: new Set(), stop: undefined };
  let isStopping = false;
  const isTaken = async (spans) => {
    const response = await sendSpans(urlOf(), spans).catch(() => undefined);
    await response?.text().catch(() => {});
    if (!response?.ok)
      load.refusals.add(response ? `${response.status} ${response.headers.has("retry-after")}` : "none");
    return response?.ok;
  };
  const sending = times(senders, async () => {
    while (!isStopping) {
      const spans = times(batch, (index) => jsonSpan(attributesOf(index)));
      while (!(await isTaken(spans))) await sleep(50);
      load.acknowledged.push(...spans.map(({ spanId }) => spanId));
    }
  });
  load.stop = () => {
    isStopping = true;
    return Promise.all(sending);
  };
  return load;
}

export async function expectStoredOnce(store, spanIds) {
  const rows = await store.selectFrom("prunewatch.spans").select("span_id").execute();
  const stored = new Set(rows.map(({ span_id }) => span_id));
  expect(spanIds.filter((id) => !stored.has(id))).toEqual([]);
  expect(rows.length).toBe(spanIds.length);
}
