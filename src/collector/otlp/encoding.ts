import { HTTPException } from "hono/http-exception";
import { messageOf } from "../../core/errors.js";
import { tooLarge } from "../limits.js";
import type { Attributes } from "./attributes.js";

const MAX_SPANS = 100_000;

export const STATUS_ERROR = 2;

/** `google.rpc.Code` by HTTP status. Exporters retry UNAVAILABLE (14), and give up on the others. */
const RPC_CODES: Record<number, number> = { 401: 16, 403: 7, 404: 12, 405: 12, 413: 8, 415: 12, 429: 14, 503: 14 };
const INVALID_ARGUMENT = 3;

/** One of OTLP's two encodings. */
export interface Encoding {
  contentType: string;
  /** Throws if the request as a whole is malformed. */
  decode(body: Buffer): EncodedSpan[];
  encodeResponse(response: ExportResponse): Uint8Array;
  /** As a `google.rpc.Status`. */
  encodeError(code: number, message: string): Uint8Array;
}

/** Decodes one span, and throws if it alone is malformed. */
export type EncodedSpan = () => SentSpan;

/** The fields that are read, as they came. What is not set is empty or 0. */
export interface SentSpan {
  /** The ids are in lower-case hex. */
  traceId: string;
  spanId: string;
  parentSpanId: string;
  startNanoseconds: number;
  endNanoseconds: number;
  statusCode: unknown;
  attributes: Attributes;
  resource: Attributes;
}

export interface ExportResponse {
  partialSuccess?: { rejectedSpans: string; errorMessage: string };
}

export function rpcCodeOf(status: number): number {
  return RPC_CODES[status] ?? INVALID_ARGUMENT;
}

export function decodeRequest(encoding: Encoding, body: Buffer): EncodedSpan[] {
  try {
    return encoding.decode(body);
  } catch (error) {
    if (error instanceof HTTPException) throw error;
    throw new HTTPException(400, { message: `The body is not an OTLP trace request: ${messageOf(error)}.` });
  }
}

export function addSpan(spans: EncodedSpan[], span: EncodedSpan): void {
  if (spans.push(span) > MAX_SPANS) tooLarge(`${MAX_SPANS} spans`);
}

/** For a resource, which many spans share. If it is malformed, each of them is rejected. */
export function once<Value>(read: () => Value): () => Value {
  let outcome: { value: Value } | { error: unknown } | undefined;
  return () => {
    try {
      outcome ??= { value: read() };
    } catch (error) {
      outcome = { error };
    }
    if ("error" in outcome) throw outcome.error;
    return outcome.value;
  };
}
