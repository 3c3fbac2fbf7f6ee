import { corrupt, Unreadable } from "../../auditor/unreadable.js";
import type { ColumnType } from "../format/column-type.js";
import { Encoding } from "../format/page-header.js";
import { deltaIntegerReader } from "./delta.js";
import { deltaLengthReader, deltaPrefixReader } from "./delta-byte-arrays.js";
import type { Dictionary } from "./dictionary.js";
import { byteStreamSplitReader, plainBooleanReader, plainReader, rleBooleanReader } from "./plain.js";
import type { ValueReader } from "./values.js";

export function valueReader(
  bytes: Uint8Array,
  encoding: number,
  { physical, width }: ColumnType,
  dictionary: Dictionary | undefined,
): ValueReader {
  switch (encoding) {
    case Encoding.plain:
      return physical === "BOOLEAN" ? plainBooleanReader(bytes) : plainReader(bytes, width);
    case Encoding.plainDictionary:
    case Encoding.rleDictionary:
      if (!dictionary) throw corrupt("the dictionary page is missing");
      return dictionary.reader(bytes);
    case Encoding.rle:
      if (physical === "BOOLEAN") return rleBooleanReader(bytes);
      break;
    case Encoding.deltaBinaryPacked:
      if (physical === "INT32" || physical === "INT64") return deltaIntegerReader(bytes, width);
      break;
    case Encoding.deltaLengthByteArray:
      if (physical === "BYTE_ARRAY") return deltaLengthReader(bytes);
      break;
    case Encoding.deltaByteArray:
      if (physical.endsWith("BYTE_ARRAY")) return deltaPrefixReader(bytes, width);
      break;
    case Encoding.byteStreamSplit:
      if (width > 0) return byteStreamSplitReader(bytes, width);
      break;
  }
  throw new Unreadable("unsupported", `encoding ${encoding} is not supported for ${physical}`);
}
