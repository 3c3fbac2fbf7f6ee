import protobufjs from "protobufjs";
import type { Encoding } from "./encoding.js";
import { spansIn } from "./json.js";

// Only the fields that are read. Spans stay bytes, so that a broken one is rejected alone, and values do not nest.
const { root } = protobufjs.parse(`
  syntax = "proto3";
  message Request { repeated ResourceSpans resource_spans = 1; }
  message ResourceSpans { Resource resource = 1; repeated ScopeSpans scope_spans = 2; }
  message Resource { repeated KeyValue attributes = 1; }
  message ScopeSpans { repeated bytes spans = 2; }
  message Span {
    bytes trace_id = 1; bytes span_id = 2; bytes parent_span_id = 4;
    fixed64 start_time_unix_nano = 7; fixed64 end_time_unix_nano = 8;
    repeated KeyValue attributes = 9; SpanStatus status = 15;
  }
  message SpanStatus { int32 code = 3; }
  message KeyValue { bytes key = 1; Value value = 2; }
  message Value { oneof kind {
    bytes string_value = 1; bool bool_value = 2; int64 int_value = 3; double double_value = 4; List array_value = 5;
  } }
  message List { repeated Item values = 1; }
  message Item { oneof kind { bytes string_value = 1; bool bool_value = 2; int64 int_value = 3; double double_value = 4; } }
  message Response { PartialSuccess partial_success = 1; }
  message PartialSuccess { int64 rejected_spans = 1; string error_message = 2; }
  message Status { int32 code = 1; string message = 2; }
`);

const Request = root.lookupType("Request");
const Span = root.lookupType("Span");

function encode(name: string, value: object): Uint8Array {
  const type = root.lookupType(name);
  return type.encode(type.fromObject(value)).finish();
}

export const protobuf: Encoding = {
  contentType: "application/x-protobuf",
  decode: (body) => spansIn(Request.decode(body), (span) => Span.decode(span as Uint8Array)),
  encodeResponse: (response) => encode("Response", response),
  encodeError: (code, message) => encode("Status", { code, message }),
};
