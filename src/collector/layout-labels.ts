import { remember } from "../core/remember.js";
import type { Span } from "../core/span.js";
import { type LayoutLabel, readLabelsFrom } from "../store/layout-labels.js";
import type { Store } from "../store/schema.js";

const keyOf = (source: string | undefined, table: string | undefined): string => `${source}\0${table?.toLowerCase()}`;

/** Gives each span that names no layout version the label that its table had when the query ran. */
export async function applyLabels(store: Store, spans: Span[]): Promise<void> {
  const unlabelled = spans.filter((span) => span.layoutVersion === undefined && span.source && span.table);
  if (unlabelled.length === 0) return;
  const from = unlabelled.reduce((least, { startedAt }) => Math.min(least, startedAt.getTime()), Date.now());
  const labels = await readLabelsFrom(store, new Date(from));
  if (labels.length === 0) return;
  const byTable = new Map<string, LayoutLabel[]>();
  for (const label of labels) remember(byTable, keyOf(label.source, label.table_name), () => []).push(label);
  for (const span of unlabelled) {
    const own = byTable.get(keyOf(span.source, span.table));
    span.layoutVersion = own?.find(({ since }) => since.getTime() <= span.startedAt.getTime())?.layout_version;
  }
}
