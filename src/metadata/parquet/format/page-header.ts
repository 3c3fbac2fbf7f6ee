import { corrupt } from "../../auditor/unreadable.js";
import type { ReadWindow } from "../../files/read-window.js";
import { Cursor, EndOfBytes } from "./cursor.js";
import { readStruct, required, type Struct } from "./thrift.js";

export const Encoding = {
  plain: 0,
  plainDictionary: 2,
  rle: 3,
  bitPacked: 4,
  deltaBinaryPacked: 5,
  deltaLengthByteArray: 6,
  deltaByteArray: 7,
  rleDictionary: 8,
  byteStreamSplit: 9,
};

export const PageType = { data: 0, index: 1, dictionary: 2, dataV2: 3 };

export function usesDictionary(encoding: number | undefined): boolean {
  return encoding === Encoding.plainDictionary || encoding === Encoding.rleDictionary;
}

export type PageContent =
  | { type: "dictionary"; values: number }
  | { type: "v1"; values: number; encoding: number; repetitionEncoding: number; definitionEncoding: number }
  | {
      type: "v2";
      values: number;
      encoding: number;
      repetitionBytes: number;
      definitionBytes: number;
      compressed: boolean;
    }
  | { type: "other" };

export interface PageHeader {
  /** Of the header itself. */
  length: number;
  compressedSize: number;
  uncompressedSize: number;
  crc: number | undefined;
  content: PageContent;
}

const LONGEST_HEADER = 2 ** 26;

/** Reads a Thrift structure whose length is stored nowhere. */
export async function readHeader(
  window: ReadWindow,
  offset: number,
  wantedUntil = 0,
): Promise<{ header: Struct; length: number }> {
  const available = Math.max(0, Math.min(window.size - offset, LONGEST_HEADER));
  for (let guess = 256; ; guess *= 16) {
    const cursor = new Cursor(await window.borrow(offset, Math.min(guess, available), wantedUntil));
    try {
      return { header: readStruct(cursor), length: cursor.offset };
    } catch (error) {
      if (!(error instanceof EndOfBytes) || guess >= available) throw error;
    }
  }
}

export async function readPageHeader(window: ReadWindow, offset: number, chunkEnd: number): Promise<PageHeader> {
  const { header, length } = await readHeader(window, offset, chunkEnd);
  return {
    length,
    uncompressedSize: count(header, 2),
    compressedSize: count(header, 3),
    crc: header.int(4),
    content: contentOf(header),
  };
}

function contentOf(header: Struct): PageContent {
  switch (count(header, 1)) {
    case PageType.data: {
      const page = required(header.struct(5), "data_page_header");
      return {
        type: "v1",
        values: count(page, 1),
        encoding: count(page, 2),
        definitionEncoding: count(page, 3),
        repetitionEncoding: count(page, 4),
      };
    }
    case PageType.index:
      return { type: "other" };
    case PageType.dictionary:
      return { type: "dictionary", values: count(required(header.struct(7), "dictionary_page_header"), 1) };
    case PageType.dataV2: {
      const page = required(header.struct(8), "data_page_header_v2");
      return {
        type: "v2",
        values: count(page, 1),
        encoding: count(page, 4),
        definitionBytes: count(page, 5),
        repetitionBytes: count(page, 6),
        compressed: page.bool(7) ?? true,
      };
    }
    default:
      throw corrupt("a page is of no known type");
  }
}

function count(struct: Struct, id: number): number {
  const value = struct.int(id) ?? -1;
  if (value < 0 || value >= 2 ** 31) throw corrupt("a page header is malformed");
  return value;
}
