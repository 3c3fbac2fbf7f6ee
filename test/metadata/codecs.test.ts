import { Encoder } from "@toondepauw/node-zstd";
import { compressSync } from "lz4-napi";
import { describe, expect, test } from "vitest";
import { decompressorFor } from "../../src/metadata/parquet/decoding/codecs.js";
import { int32 } from "../support/forgery.js";

const text = Buffer.from("a page of values, ".repeat(50));
const halves = [text.subarray(0, 400), text.subarray(400)];
const inflate = (codec, parts, size) => Buffer.from(decompressorFor(codec)(new Uint8Array(Buffer.concat(parts)), size));

describe("the deprecated LZ4 codec", () => {
  const LZ4 = 5;
  const block = (bytes) => compressSync(bytes).subarray(4);
  const frame = (bytes) => [int32(bytes.length).reverse(), int32(block(bytes).length).reverse(), block(bytes)];

  test.each([
    ["one Hadoop frame", frame(text)],
    ["several Hadoop frames", halves.flatMap(frame)],
    ["a bare block", [block(text)]],
  ])("reads %s", (_, parts) => {
    expect(inflate(LZ4, parts, text.length)).toEqual(text);
  });

  test("refuses a frame that was cut short", () => {
    expect(() => inflate(LZ4, [Buffer.concat(frame(text)).subarray(0, -1)], text.length)).toThrow();
  });
});

describe("Zstandard", () => {
  const ZSTD = 6;
  const frame = (bytes) => new Encoder(3).encodeSync(bytes);
  const hex = (digits) => Buffer.from(digits, "hex");
  const UNSIZED_FRAME = "28b52ffd0058";

  test.each([
    ["one frame", [frame(text)]],
    ["several frames", halves.map(frame)],
    ["past a skippable frame", [hex("532a4d1802000000ffff"), frame(text)]],
  ])("reads %s", (_, parts) => {
    expect(inflate(ZSTD, parts, text.length)).toEqual(text);
  });

  test("reads raw and repeated blocks, and a checksum", () => {
    expect(String(inflate(ZSTD, [hex(`${UNSIZED_FRAME}10000061621b000063`)], 5))).toBe("abccc");
    expect(inflate(ZSTD, [hex("28b52ffd240001000099e9d851"), frame(text)], text.length)).toEqual(text);
  });

  test.each([
    ["another size than stated", frame(text), "stated size"],
    ["a frame that was cut short", frame(text).subarray(0, -1), "the bytes end"],
    ["other bytes", text, "not a Zstandard frame"],
    ["8 GiB of repeats", hex(`${UNSIZED_FRAME}${"02001000".repeat(2 ** 16)}010000`), "stated size"],
    ["blocks that could hold 8 GiB", hex(`${UNSIZED_FRAME}${"0c000000".repeat(2 ** 16)}010000`), "exceed the limit"],
  ])("refuses %s", (_, bytes, message) => {
    expect(() => inflate(ZSTD, [bytes], 100)).toThrow(message);
  });
});
