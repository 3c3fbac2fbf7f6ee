import type { ReadWindow } from "../../files/read-window.js";
import { Cursor } from "./cursor.js";
import type { Extent } from "./footer.js";
import { isBool, isBytes, isInt, isStruct, readStruct, required } from "./thrift.js";

export interface PageLocation {
  offset: number;
  /** The header included. */
  size: number;
  firstRow: number;
}

export interface ColumnIndex {
  nullPages: boolean[];
  mins: Uint8Array[];
  maxes: Uint8Array[];
  boundaryOrder: "ASCENDING" | "DESCENDING" | undefined;
  nullCounts: number[] | undefined;
  nanCounts: number[] | undefined;
}

export async function readOffsetIndex(window: ReadWindow, { offset, length }: Extent): Promise<PageLocation[]> {
  const index = readStruct(new Cursor(await window.borrow(offset, length)));
  return required(index.list(1, isStruct), "page_locations").map((location) => ({
    offset: required(location.int(1), "a page's offset"),
    size: required(location.int(2), "a page's size"),
    firstRow: required(location.int(3), "first_row_index"),
  }));
}

export async function readColumnIndex(window: ReadWindow, { offset, length }: Extent): Promise<ColumnIndex> {
  const index = readStruct(new Cursor(await window.copy(offset, length)));
  const unlessEmpty = (counts: number[] | undefined): number[] | undefined => (counts?.length ? counts : undefined);
  return {
    nullPages: required(index.list(1, isBool), "null_pages"),
    mins: required(index.list(2, isBytes), "min_values"),
    maxes: required(index.list(3, isBytes), "max_values"),
    boundaryOrder: ([undefined, "ASCENDING", "DESCENDING"] as const)[index.int(4) ?? 0],
    nullCounts: unlessEmpty(index.list(5, isInt)),
    nanCounts: unlessEmpty(index.list(8, isInt)),
  };
}
