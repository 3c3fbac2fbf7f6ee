import protobufjs from "protobufjs";
import type { Encoding } from "./encoding.js";
import { ProtobufRequest } from "./protobuf-request.js";

const { root } = protobufjs.parse(`
  syntax = "proto3";
  message Response { PartialSuccess partial_success = 1; }
  message PartialSuccess { int64 rejected_spans = 1; string error_message = 2; }
  message Status { int32 code = 1; string message = 2; }
`);

function encode(name: string, value: object): Uint8Array {
  const type = root.lookupType(name);
  return type.encode(type.fromObject(value)).finish();
}

export const protobuf: Encoding = {
  contentType: "application/x-protobuf",
  decode: (body) => new ProtobufRequest(body).spans(),
  encodeResponse: (response) => encode("Response", response),
  encodeError: (code, message) => encode("Status", { code, message }),
};
