import { formatValue } from "../auditor/format-value.js";
import { corrupt, Unreadable } from "../auditor/unreadable.js";
import { childOf } from "../files/location.js";
import type { VectorDescriptor } from "./actions.js";
import { resolveUri } from "./replay.js";

const Z85 = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#";
const ENCODED_UUID_LENGTH = 20;
/** A length before the bitmap, and a checksum after it. */
const FRAME_BYTES = 8;

export type VectorPlace = { bytes: Uint8Array } | { path: string; offset: number; length: number };

export function placeOfVector(root: string, descriptor: VectorDescriptor): VectorPlace {
  const { storageType, pathOrInlineDv: text, offset, sizeInBytes } = descriptor;
  const extent = { offset: offset ?? 0, length: sizeInBytes + FRAME_BYTES };
  if (storageType === "i") return { bytes: decodeZ85(text).subarray(0, sizeInBytes) };
  if (storageType === "p") return { path: resolveUri(root, text), ...extent };
  if (storageType !== "u")
    throw new Unreadable("unsupported", `deletion vectors of storage type ${storageType} are not supported`);
  const uuid = formatValue(decodeZ85(text.slice(-ENCODED_UUID_LENGTH)), { name: "uuid" });
  const folder = childOf(root, text.slice(0, -ENCODED_UUID_LENGTH));
  return { path: childOf(folder, `deletion_vector_${uuid}.bin`), ...extent };
}

function decodeZ85(text: string): Uint8Array {
  const bytes = new Uint8Array(Math.floor(text.length / 5) * 4);
  const view = new DataView(bytes.buffer);
  for (let word = 0; 4 * word < bytes.length; word++) {
    const digits = [...text.slice(5 * word, 5 * word + 5)].map((character) => Z85.indexOf(character));
    if (digits.includes(-1)) throw corrupt("a deletion vector's descriptor cannot be decoded");
    view.setUint32(
      4 * word,
      digits.reduce((value, digit) => value * 85 + digit),
    );
  }
  return bytes;
}
