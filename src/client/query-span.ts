import { type Attributes, type Context, type Span, SpanStatusCode } from "@opentelemetry/api";
import { Attribute } from "../core/attributes.js";
import type { Counters } from "../core/counters.js";
import { Recent } from "../core/recent.js";
import { HOLDS_CREDENTIALS, holdsCredentials, MAX_REPLAY_BYTES, type NoReplay, type Replay } from "../core/replay.js";
import { DEFAULT_COOLDOWN_SECONDS, DEFAULT_SAMPLE_RATE, isSampled } from "../core/sampling.js";
import type { Shape } from "../core/sql/shape.js";
import type { ClientOptions } from "./options.js";
import { startSpan } from "./telemetry.js";

const IDLE_MS = 30_000;
const MAX_OPEN = 1000;

const open = new Set<QuerySpan>();
const firstSeenAt = new Recent<number>(10_000);

export function endOpenQueries(): void {
  for (const query of open) query.end();
}

/** The span of one query. It stays open while the result is being read, and ends by itself if that is abandoned. */
export class QuerySpan {
  /** Whether to take what is costly. These are the spans that the collector will choose too. */
  readonly sampled: boolean;
  private readonly span: Span;
  private lastActiveAt = performance.now();
  private idle?: NodeJS.Timeout;

  constructor(options: ClientOptions, system: string, shape: Shape, parent: Context) {
    this.span = startSpan(options, parent).setAttributes({
      [Attribute.system]: system,
      [Attribute.queryText]: shape.text,
      [Attribute.queryHash]: shape.hash,
      [Attribute.source]: options.source,
      [Attribute.layoutVersion]: options.layoutVersion,
    });
    const { traceId, spanId } = this.span.spanContext();
    const isFirst = isFirstOf(`${shape.hash} ${options.source} ${options.layoutVersion}`);
    this.sampled = isFirst || isSampled(traceId, spanId, options.sampleRate ?? DEFAULT_SAMPLE_RATE);
  }

  set(attributes: Attributes): void {
    this.span.setAttributes(attributes);
  }

  setTable(table: string | undefined): void {
    if (table) this.span.updateName(`SELECT ${table}`).setAttribute(Attribute.table, table);
  }

  setReplay(replay: Replay | NoReplay): void {
    const json = JSON.stringify(replay);
    if (holdsCredentials(json)) this.setReplay({ obstacle: HOLDS_CREDENTIALS });
    else if (Buffer.byteLength(json) <= MAX_REPLAY_BYTES) this.span.setAttribute(Attribute.replay, json);
    else this.setReplay({ obstacle: `The query and its context are over ${MAX_REPLAY_BYTES / 1024} KiB.` });
  }

  setCounters(counters: Counters): void {
    for (const name of Object.keys(counters) as (keyof Counters)[]) this.set({ [Attribute[name]]: counters[name] });
  }

  /** Notes that the result is still being read. */
  touch(): void {
    this.lastActiveAt = performance.now();
    this.idle = this.idle?.refresh() ?? setTimeout(() => this.end(), IDLE_MS).unref();
    open.add(this);
    if (open.size > MAX_OPEN) open.values().next().value?.end();
  }

  get isOpen(): boolean {
    return this.span.isRecording();
  }

  /** The error's message can hold literals, so only its kind is kept. */
  fail(errorType: string): void {
    if (!this.isOpen) return;
    this.span.setAttribute(Attribute.errorType, errorType).setStatus({ code: SpanStatusCode.ERROR });
    this.lastActiveAt = performance.now();
    this.end();
  }

  end(): void {
    clearTimeout(this.idle);
    open.delete(this);
    if (this.isOpen) this.span.end(this.lastActiveAt);
  }
}

function isFirstOf(shape: string): boolean {
  const now = Date.now();
  if (now - (firstSeenAt.get(shape) ?? 0) < DEFAULT_COOLDOWN_SECONDS * 1000) return false;
  firstSeenAt.set(shape, now);
  return true;
}
