import { corrupt } from "../../auditor/unreadable.js";
import { Cursor, EndOfBytes, viewOf } from "../format/cursor.js";
import { PackedBits } from "./bit-packing.js";
import { HybridReader } from "./hybrid.js";
import { BATCH, fixedWidthValues, sharedEnds, sharedStarts, type ValueReader, Values } from "./values.js";

export function plainReader(bytes: Uint8Array, width: number): ValueReader {
  if (width > 0) {
    const cursor = new Cursor(bytes);
    return (count) => fixedWidthValues(cursor.take(count * width), width, count);
  }
  const values = new Values(bytes, sharedStarts, sharedEnds);
  let offset = 0;
  return (count) => {
    offset = locateByteArrays(values.first(count), offset);
    return values;
  };
}

/** Fills `starts` and `ends` from length-prefixed values, and returns the offset after the last. */
export function locateByteArrays({ view, starts, ends, count }: Values, from: number): number {
  const size = view.byteLength;
  let offset = from;
  for (let i = 0; i < count; i++) {
    const length = view.getInt32(offset, true);
    offset += 4;
    if (length < 0 || length > size - offset) throw new EndOfBytes();
    starts[i] = offset;
    offset += length;
    ends[i] = offset;
  }
  return offset;
}

const bits = new Int32Array(BATCH);
const booleans = new Uint8Array(BATCH);

function booleanValues(count: number): Values {
  booleans.set(bits.subarray(0, count));
  return fixedWidthValues(booleans, 1, count);
}

export function plainBooleanReader(bytes: Uint8Array): ValueReader {
  const packed = new PackedBits(viewOf(bytes), 1);
  return (count) => {
    packed.unpack(bits, 0, count, 1);
    return booleanValues(count);
  };
}

export function rleBooleanReader(bytes: Uint8Array): ValueReader {
  const cursor = new Cursor(bytes);
  const runs = new HybridReader(cursor.take(cursor.littleEndian(4)), 1, 1);
  return (count) => {
    runs.read(bits, count);
    return booleanValues(count);
  };
}

export function byteStreamSplitReader(bytes: Uint8Array, width: number): ValueReader {
  const total = bytes.length / width;
  if (!Number.isInteger(total)) throw corrupt("byte streams differ in length");
  const joined = new Uint8Array(Math.min(total, BATCH) * width);
  let next = 0;
  return (count) => {
    if (next + count > total) throw new EndOfBytes();
    let stream = 0;
    for (; stream + 4 <= width; stream += 4) {
      joinFourStreams(bytes.subarray(stream * total + next), total, viewOf(joined.subarray(stream)), width, count);
    }
    for (; stream < width; stream++) {
      const from = stream * total + next;
      for (let i = 0, to = stream; i < count; i++, to += width) joined[to] = bytes[from + i] as number;
    }
    next += count;
    return fixedWidthValues(joined, width, count);
  };
}

/** One store for four bytes. The streams start `gap` bytes apart. */
function joinFourStreams(streams: Uint8Array, gap: number, target: DataView, width: number, count: number): void {
  for (let i = 0, to = 0; i < count; i++, to += width) {
    const low = (streams[i] as number) | ((streams[i + gap] as number) << 8);
    const high = (streams[i + 2 * gap] as number) | ((streams[i + 3 * gap] as number) << 8);
    target.setInt32(to, low | (high << 16), true);
  }
}
