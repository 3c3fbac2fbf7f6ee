import { corrupt } from "../../auditor/unreadable.js";
import { checkPieceSize } from "../../files/read-window.js";
import { EndOfBytes, viewOf } from "../format/cursor.js";
import { DeltaReader, words } from "./delta.js";
import { sharedEnds, sharedStarts, type ValueReader, Values } from "./values.js";

/** DELTA_LENGTH_BYTE_ARRAY: all the lengths, then all the bytes. */
export function deltaLengthReader(bytes: Uint8Array): ValueReader {
  const lengths = new DeltaReader(bytes);
  const values = new Values(new DeltaReader(bytes).rest(), sharedStarts, sharedEnds);
  let offset = 0;
  return (count) => {
    lengths.read(4, count);
    offset = layOut(count, offset, values.bytes.length);
    return values.first(count);
  };
}

/** Places values of the lengths in `words` side by side, and returns the offset after the last. */
function layOut(count: number, from: number, size: number): number {
  let offset = from;
  for (let i = 0; i < count; i++) {
    const length = words[i] as number;
    if (length < 0) throw corrupt("a length is negative");
    if (length > size - offset) throw new EndOfBytes();
    sharedStarts[i] = offset;
    offset += length;
    sharedEnds[i] = offset;
  }
  return offset;
}

/** Bytes are copied this many at a time, so a copy can overrun by as many. */
const STEP = 8;

/** DELTA_BYTE_ARRAY: each value is a prefix of the one before it, and a suffix. `width` is 0 where lengths vary. */
export function deltaPrefixReader(bytes: Uint8Array, width: number): ValueReader {
  const prefixLengths = new DeltaReader(bytes);
  const readSuffixes = deltaLengthReader(new DeltaReader(bytes).rest());
  let joined = new Uint8Array(0);
  let previous = new Uint8Array(0);
  return (count) => {
    const suffixes = readSuffixes(count).bytes.subarray(sharedStarts[0], sharedEnds[count - 1]);
    prefixLengths.read(4, count);
    // The last batch's last value, then this batch's values, then their suffixes with room for overruns on both sides.
    const suffixesAt = joinedSize(count, previous.length, width) + STEP;
    const size = suffixesAt + suffixes.length + STEP;
    if (size > joined.length) joined = new Uint8Array(Math.ceil(size * 1.25));
    joined.set(previous);
    joined.set(suffixes, suffixesAt);
    join(viewOf(joined), count, previous.length, suffixesAt);
    previous = joined.slice(sharedStarts[count - 1], sharedEnds[count - 1]);
    return new Values(joined, sharedStarts, sharedEnds).first(count);
  };
}

function joinedSize(count: number, previousLength: number, width: number): number {
  let size = previousLength;
  for (let i = 0, length = previousLength; i < count; i++) {
    const prefix = words[i] as number;
    if (prefix < 0 || prefix > length) throw corrupt("a value shares more bytes than the one before it has");
    length = prefix + (sharedEnds[i] as number) - (sharedStarts[i] as number);
    if (width > 0 && length !== width) throw corrupt("a fixed-length value has another length");
    size += length;
  }
  checkPieceSize(size);
  return size;
}

/** The shared offsets are those of the suffixes before, and those of the whole values after. */
function join(view: DataView, count: number, previousLength: number, suffixesAt: number): void {
  for (let i = 0, before = 0, start = previousLength, suffixAt = suffixesAt; i < count; i++) {
    const prefix = words[i] as number;
    const suffix = (sharedEnds[i] as number) - (sharedStarts[i] as number);
    copy(view, before, start, prefix);
    copy(view, suffixAt, start + prefix, suffix);
    suffixAt += suffix;
    sharedStarts[i] = before = start;
    start += prefix + suffix;
    sharedEnds[i] = start;
  }
}

/** One step is always taken: a branch on each short length would be mispredicted. */
function copy(view: DataView, from: number, to: number, length: number): void {
  let done = 0;
  do {
    view.setInt32(to + done, view.getInt32(from + done, true), true);
    view.setInt32(to + done + 4, view.getInt32(from + done + 4, true), true);
    done += STEP;
  } while (done < length);
}
