import { messageOf } from "../core/errors.js";
import { remember } from "../core/remember.js";
import type { Source } from "../core/source.js";
import { type Candidate, recordSpans } from "../store/record-spans.js";
import type { Store } from "../store/schema.js";
import { assignSource } from "./assign-source.js";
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
  const candidates: Candidate[] = [];
  const rejections: string[] = [];
  for (const [index, { resourceAttributes, decode }] of encoded.entries()) {
    try {
      const resource = remember(resources, resourceAttributes, () => new Attributes(resourceAttributes));
      const span = readSpan(decode(), resource);
      if (!span) continue;
      assignSource(span, options.sources);
      candidates.push(asCandidate(span, options.sampling));
    } catch (error) {
      rejections.push(`span ${index}: ${messageOf(error)}`);
    }
  }
  await recordSpans(options.store, candidates, options.sampling.cooldownSeconds);
  if (rejections.length === 0) return {};
  const errorMessage = rejections.slice(0, REASONS_SHOWN).join("; ");
  return { partialSuccess: { rejectedSpans: String(rejections.length), errorMessage } };
}
