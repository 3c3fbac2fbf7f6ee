import { holdSameRows, NO_CONTENT, parityOf } from "../../../core/checksum/content.js";
import type { MeasuredFile } from "../table-file.js";
import { Span } from "./span.js";

/** Looks at one of the contents of files: all their rows, those outside the predicate, or the rest of their columns. */
export class Lens {
  constructor(readonly part: "all" | "outside" | "rest") {}

  knows = (file: MeasuredFile): boolean => file[this.part] !== undefined;

  /** Whether the file has, or may have, any such rows. */
  sees = (file: MeasuredFile): boolean => file[this.part]?.rows !== 0;

  rows(files: MeasuredFile[]): number {
    return files.reduce((sum, file) => sum + (file[this.part]?.rows ?? 0), 0);
  }

  parity(files: MeasuredFile[]): bigint {
    return parityOf(files.map((file) => file[this.part] ?? NO_CONTENT));
  }

  same(some: MeasuredFile[], others: MeasuredFile[]): boolean {
    const contents = (files: MeasuredFile[]) => files.map((file) => file[this.part] ?? NO_CONTENT);
    return some.every(this.knows) && others.every(this.knows) && holdSameRows(contents(some), contents(others));
  }

  span(files: MeasuredFile[]): Span<MeasuredFile> {
    return new Span((file) => this.parity([file]), files);
  }
}
