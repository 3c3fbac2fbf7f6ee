import { messageOf } from "../core/errors.js";
import type { Retention } from "../core/retention.js";
import type { Source } from "../core/source.js";
import type { Span } from "../core/span.js";
import { readAwaitedQueries } from "../store/incidents/failed-queries.js";
import { SpanRecorder } from "../store/record-spans.js";
import { restamp } from "../store/restamp.js";
import type { Store } from "../store/schema.js";
import { SourceAssigner } from "./assign-source.js";
import { Batcher } from "./batcher.js";
import { applyLabels } from "./layout-labels.js";
import { Admission, type Hold } from "./limits.js";
import type { EncodedSpan, ExportResponse } from "./otlp/encoding.js";
import { readSpan } from "./read-span.js";
import { candidatesAmong, type Sampling } from "./sampling.js";

const REASONS_SHOWN = 5;
/** Fewer than the pool's connections, so that the console and the reconciler always get one. */
const WRITERS = 4;
const FULL_BATCH = 5000;
/** About what a span takes once it is decoded and made into a row. */
const BYTES_PER_SPAN = 1024;

export interface CollectorOptions {
  sources: Map<string, Source>;
  sampling: Sampling;
  retention: Retention;
}

export class Collector {
  private readonly admission = new Admission();
  private readonly batcher = new Batcher<Span>(WRITERS, FULL_BATCH, (spans) => this.commit(spans));
  private readonly assigner: SourceAssigner;
  private readonly recorder: SpanRecorder;

  constructor(
    private readonly store: Store,
    private readonly options: CollectorOptions,
  ) {
    this.assigner = new SourceAssigner(options.sources);
    this.recorder = new SpanRecorder(store, options.sampling.cooldownSeconds);
  }

  /** Resolves once the spans that `receive` gives are committed. A malformed one is rejected alone. */
  collect(receive: (hold: Hold) => Promise<EncodedSpan[]>): Promise<ExportResponse> {
    return this.admission.run(async (hold) => {
      const encoded = await receive(hold);
      hold(BYTES_PER_SPAN * encoded.length);
      const { spans, rejections } = this.read(encoded);
      if (spans.length > 0) await this.batcher.add(spans);
      if (rejections.length === 0) return {};
      const errorMessage = rejections.slice(0, REASONS_SHOWN).join("; ");
      return { partialSuccess: { rejectedSpans: String(rejections.length), errorMessage } };
    });
  }

  private read(encoded: EncodedSpan[]): { spans: Span[]; rejections: string[] } {
    const spans: Span[] = [];
    const rejections: string[] = [];
    encoded.forEach((decode, index) => {
      try {
        const span = readSpan(decode());
        if (!span) return;
        this.assigner.assign(span);
        spans.push(span);
      } catch (error) {
        rejections.push(`span ${index}: ${messageOf(error)}`);
      }
    });
    return { spans, rejections };
  }

  private async commit(spans: Span[]): Promise<void> {
    const { store, recorder } = this;
    await restamp(store, spans, this.options.retention.spansSeconds);
    const [awaited] = await Promise.all([readAwaitedQueries(store), applyLabels(store, spans)]);
    await recorder.record(spans, candidatesAmong(spans, this.options.sampling.rate, awaited, recorder));
  }
}
