import type { Span } from "../core/span.js";
import { TupleMap } from "../core/tuple-map.js";
import { type Candidate, type Kind, kindOf } from "./samples.js";
import { SpanRows } from "./span-rows.js";

/** Retention or a restore may take rows away, so what is known to be stored is forgotten after this long. */
const MEMORY_MS = 60_000;
const MAX_REMEMBERED = 100_000;

/** What earlier batches have shown the store to hold. */
export class Known {
  readonly until = performance.now() + MEMORY_MS;
  readonly queries = new TupleMap<[hash: string], true>(MAX_REMEMBERED);
  readonly snapshots = new TupleMap<[source: string | undefined, snapshot: string | undefined], true>(MAX_REMEMBERED);
  readonly nextFirsts = new TupleMap<Kind, number>(MAX_REMEMBERED);
}

/**
 * What one commit will write. A span becomes a row at once, and is kept only if it brings something new. Thousands that
 * waited for their commit would cost more in garbage collection than in decoding.
 */
export class SpanBatch {
  readonly rows: SpanRows;
  /** By their places among the rows. */
  readonly candidates = new Map<number, Candidate>();
  readonly newQueries = new Map<string, Span>();
  readonly newSnapshots = new Map<string, Span>();

  constructor(
    readonly known: Known,
    expectedSpans: number,
  ) {
    this.rows = new SpanRows(expectedSpans);
  }

  /** False only if the store is known to have a first of this kind whose cooldown covers the span. */
  mayBeFirst(span: Span): boolean {
    return span.startedAt.getTime() >= (this.known.nextFirsts.get(kindOf(span)) ?? 0);
  }

  add(span: Span, candidate?: Candidate): void {
    const { queryHash, source, snapshot } = span;
    const place = this.rows.add(span);
    if (candidate) this.candidates.set(place, candidate);
    if (span.normalisedText && !this.known.queries.get([queryHash])) this.newQueries.set(queryHash, span);
    const canBeAudited = snapshot && span.snapshotPaths && span.obstacle?.reason !== "no_source";
    if (canBeAudited && !this.known.snapshots.get([source, snapshot])) {
      this.newSnapshots.set(`${source}\0${snapshot}`, span);
    }
  }
}
