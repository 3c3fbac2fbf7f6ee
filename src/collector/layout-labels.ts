import { remember } from "../core/remember.js";
import type { Span } from "../core/span.js";
import { type LayoutLabel, readLabelsFrom } from "../store/layout-labels.js";
import type { Store } from "../store/schema.js";

/** Gives a span that names no layout version the label that its table had when the query ran. */
export type Labeller = (span: Span) => void;

/** For spans that started at `from` or later. */
export async function readLabeller(store: Store, from: number): Promise<Labeller> {
  const bySource = new Map<string | undefined, Map<string | undefined, LayoutLabel[]>>();
  for (const label of await readLabelsFrom(store, new Date(from))) {
    const byTable = remember(bySource, label.source, () => new Map());
    remember(byTable, label.table_name.toLowerCase(), () => []).push(label);
  }
  return (span) => {
    span.layoutVersion ??= bySource
      .get(span.source)
      ?.get(span.table?.toLowerCase())
      ?.find(({ since }) => since.getTime() <= span.startedAt.getTime())?.layout_version;
  };
}
