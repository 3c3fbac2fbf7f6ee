import {
  type Content,
  type Digest,
  holdSameRows,
  merge,
  NO_CONTENT,
  parityOf,
  total,
} from "../../../core/checksum/content.js";
import { byPartition, type MeasuredFile } from "../table-file.js";
import { CONDENSED, Span } from "./span.js";

/** Looks at one of the contents of files: all their rows, those outside the predicate, or the rest of their columns. */
export class Lens {
  constructor(readonly part: "all" | "outside" | "rest") {}

  knows = (file: MeasuredFile): boolean => file[this.part] !== undefined;

  /** Whether the file has, or may have, any such rows. */
  sees = (file: MeasuredFile): boolean => file[this.part]?.rows !== 0;

  checksum = (file: MeasuredFile): string | undefined => file[this.part]?.checksum;

  rows(files: MeasuredFile[]): number {
    return this.contents(files).reduce((sum, { rows }) => sum + rows, 0);
  }

  /** Null if a file could not be read. */
  total(files: MeasuredFile[], less: MeasuredFile[] = []): Digest | null {
    return files.every(this.knows) ? total(this.contents(files), this.contents(less)) : null;
  }

  parity(files: MeasuredFile[]): bigint {
    return parityOf(this.contents(files));
  }

  same(some: MeasuredFile[], others: MeasuredFile[]): boolean {
    return (
      some.every(this.knows) && others.every(this.knows) && holdSameRows(this.contents(some), this.contents(others))
    );
  }

  span(files: MeasuredFile[]): Span<MeasuredFile> {
    return new Span((file) => this.parity([file]), files);
  }

  /** So that they leave room in a span, many files count as one for each partition, or else as one in all. */
  condense(files: MeasuredFile[]): MeasuredFile[] {
    if (files.length <= CONDENSED) return files;
    const partitions = [...byPartition(files).values()];
    const groups = partitions.length <= CONDENSED ? partitions : [files];
    return groups.map((group) => ({ ...(group[0] as MeasuredFile), [this.part]: merge(this.contents(group)) }));
  }

  private contents(files: MeasuredFile[]): Content[] {
    return files.map((file) => file[this.part] ?? NO_CONTENT);
  }
}
