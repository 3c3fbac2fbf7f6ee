/** One of OTLP's two encodings. Both decode to the shape of OTLP/JSON, and nothing in it is trusted. */
export interface Encoding {
  contentType: string;
  /** Throws if the request as a whole is malformed. */
  decode(body: Uint8Array): EncodedSpan[];
  encodeResponse(response: ExportResponse): Uint8Array;
  /** As a `google.rpc.Status`. */
  encodeError(code: number, message: string): Uint8Array;
}

export interface EncodedSpan {
  resourceAttributes: unknown;
  /** Throws if this span alone is malformed. */
  decode(): unknown;
}

export interface ExportResponse {
  partialSuccess?: { rejectedSpans: string; errorMessage: string };
}
