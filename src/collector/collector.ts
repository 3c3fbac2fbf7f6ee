import { messageOf } from "../core/errors.js";
import type { Retention } from "../core/retention.js";
import type { Source } from "../core/source.js";
import type { Span } from "../core/span.js";
import { StoreClock } from "../store/clock.js";
import { readAwaitedQueries } from "../store/incidents/failed-queries.js";
import { SpanRecorder } from "../store/record-spans.js";
import { restamp, SUSPECT_AHEAD_MS } from "../store/restamp.js";
import type { Store } from "../store/schema.js";
import { SourceAssigner } from "./assign-source.js";
import { Batcher } from "./batcher.js";
import { type Labeller, readLabeller } from "./layout-labels.js";
import { Admission, type Hold } from "./limits.js";
import type { EncodedSpan, ExportResponse } from "./otlp/encoding.js";
import { readSpan } from "./read-span.js";
import { asCandidate, type Sampling } from "./sampling.js";

const REASONS_SHOWN = 5;
/** Fewer than the pool's connections, so that the console and the reconciler always get one. */
const WRITERS = 4;
const FULL_BATCH = 2000;
/** About what a span takes on its way to the store, besides its bytes in the body. */
const BYTES_PER_SPAN = 1024;

/** Spans that are later than this are rare, and need a closer look. */
const LATE_MS = 3_600_000;

interface Request {
  spans: EncodedSpan[];
  /** Why each malformed span was left out. */
  rejections: string[];
}

export interface CollectorOptions {
  sources: Map<string, Source>;
  sampling: Sampling;
  retention: Retention;
}

export class Collector {
  private readonly admission = new Admission();
  private readonly batcher = new Batcher<Request>(WRITERS, FULL_BATCH, (requests, size) => this.commit(requests, size));
  private readonly assigner: SourceAssigner;
  private readonly clock: StoreClock;
  private readonly recorder: SpanRecorder;

  constructor(
    private readonly store: Store,
    private readonly options: CollectorOptions,
  ) {
    this.assigner = new SourceAssigner(options.sources);
    this.clock = new StoreClock(store);
    this.recorder = new SpanRecorder(store, options.sampling.cooldownSeconds);
  }

  /** Resolves once the spans that `receive` gives are committed. A malformed one is rejected alone. */
  collect(receive: (hold: Hold) => Promise<EncodedSpan[]>): Promise<ExportResponse> {
    return this.admission.run(async (hold) => {
      const spans = await receive(hold);
      const rejections: string[] = [];
      hold(BYTES_PER_SPAN * spans.length);
      if (spans.length > 0) await this.batcher.add({ spans, rejections }, spans.length);
      if (rejections.length === 0) return {};
      const errorMessage = rejections.slice(0, REASONS_SHOWN).join("; ");
      return { partialSuccess: { rejectedSpans: String(rejections.length), errorMessage } };
    });
  }

  /** All that a span needs from the store is read first, so that it goes from bytes to row in one step. */
  private async commit(requests: Request[], size: number): Promise<void> {
    const { store, options } = this;
    const now = await this.clock.now();
    const [awaited, recentLabels] = await Promise.all([readAwaitedQueries(store), readLabeller(store, now - LATE_MS)]);
    const batch = this.recorder.newBatch(size);
    const add = (span: Span, label: Labeller): void => {
      label(span);
      batch.add(span, asCandidate(span, options.sampling.rate, awaited, batch));
    };
    const untimely: Span[] = [];
    for (const { spans, rejections } of requests) {
      spans.forEach((encoded, index) => {
        const span = this.read(encoded, index, rejections);
        if (!span) return;
        const aheadMs = span.startedAt.getTime() - now;
        if (aheadMs < -LATE_MS || aheadMs > SUSPECT_AHEAD_MS) untimely.push(span);
        else add(span, recentLabels);
      });
    }
    if (untimely.length > 0) {
      await restamp(store, untimely, now, options.retention.spansSeconds);
      const from = untimely.reduce((least, { startedAt }) => Math.min(least, startedAt.getTime()), now);
      const olderLabels = await readLabeller(store, from);
      for (const span of untimely) add(span, olderLabels);
    }
    await this.recorder.record(batch);
  }

  private read(decode: EncodedSpan, index: number, rejections: string[]): Span | undefined {
    try {
      const span = readSpan(decode());
      if (span) this.assigner.assign(span);
      return span;
    } catch (error) {
      rejections.push(`span ${index}: ${messageOf(error)}`);
      return undefined;
    }
  }
}
