import { messageOf } from "../core/errors.js";
import { remember } from "../core/remember.js";
import type { Source } from "../core/source.js";
import type { Span } from "../core/span.js";
import { readAwaitedQueries } from "../store/incidents/failed-queries.js";
import { recordSpans } from "../store/record-spans.js";
import type { Store } from "../store/schema.js";
import { assignSource } from "./assign-source.js";
import { applyLabels } from "./layout-labels.js";
import { Attributes } from "./otlp/attributes.js";
import type { EncodedSpan, ExportResponse } from "./otlp/encoding.js";
import { readSpan } from "./read-span.js";
import { asCandidate, type Sampling } from "./sampling.js";

const REASONS_SHOWN = 5;

export interface CollectorOptions {
  store: Store;
  sources: Map<string, Source>;
  sampling: Sampling;
}

/** Resolves once the spans are committed. Only the store can make it reject. */
export async function collect(encoded: EncodedSpan[], options: CollectorOptions): Promise<ExportResponse> {
  const resources = new Map<unknown, Attributes>();
  const spans: Span[] = [];
  const rejections: string[] = [];
  for (const [index, { resourceAttributes, decode }] of encoded.entries()) {
    try {
      const resource = remember(resources, resourceAttributes, () => new Attributes(resourceAttributes));
      const span = readSpan(decode(), resource);
      if (!span) continue;
      assignSource(span, options.sources);
      spans.push(span);
    } catch (error) {
      rejections.push(`span ${index}: ${messageOf(error)}`);
    }
  }
  if (spans.length > 0) await commit(spans, options);
  if (rejections.length === 0) return {};
  const errorMessage = rejections.slice(0, REASONS_SHOWN).join("; ");
  return { partialSuccess: { rejectedSpans: String(rejections.length), errorMessage } };
}

async function commit(spans: Span[], { store, sampling }: CollectorOptions): Promise<void> {
  const [awaited] = await Promise.all([readAwaitedQueries(store), applyLabels(store, spans)]);
  const candidates = spans.map((span) => asCandidate(span, sampling, awaited.get(span.queryHash)));
  await recordSpans(store, candidates, sampling.cooldownSeconds);
}
