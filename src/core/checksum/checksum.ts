import type { RowBatch } from "./row-batch.js";
import { RowEncoder } from "./row-encoder.js";

const VERSION = "v1:";
const ORDER_MULTIPLIER = 0x9e3779b1;

/** Sees each row's hash, which is valid during the call only. */
export type RowVisitor = (hash: Int32Array, batch: RowBatch, row: number) => void;

/** Digests a result in constant memory: once as a multiset of rows, once as a sequence. */
export class Checksum {
  rows = 0;
  private readonly sum = new Int32Array(4);
  private readonly sequence = new Int32Array(4);

  constructor(private readonly encoder: RowEncoder = new RowEncoder()) {}

  add(batch: RowBatch, visit?: RowVisitor): void {
    const { encoder, sum, sequence } = this;
    for (let row = 0; row < batch.rows; row++) {
      batch.encode(row, encoder);
      const hash = encoder.endRow();
      for (let lane = 0; lane < 4; lane++) {
        const word = hash[lane] as number;
        const previous = sequence[lane] as number;
        sum[lane] = (sum[lane] as number) + word;
        sequence[lane] = Math.imul(previous ^ (previous >>> 15), ORDER_MULTIPLIER) + word;
      }
      visit?.(hash, batch, row);
    }
    this.rows += batch.rows;
  }

  /** Order does not matter; duplicates do. */
  get value(): string {
    return format(this.sum);
  }

  get order(): string {
    return format(this.sequence);
  }
}

/** A checksum of another version says nothing about one of ours. */
export function isComparable(checksum: string | undefined): boolean {
  return checksum?.startsWith(VERSION) ?? false;
}

function format(lanes: Int32Array): string {
  return VERSION + Array.from(lanes, (lane) => (lane >>> 0).toString(16).padStart(8, "0")).join("");
}

/** The checksum of the rows of several results together, `less` those of some others. */
export function addChecksums(checksums: string[], less: string[] = []): string {
  const lane = (all: string[], at: number): number =>
    all.reduce((sum, checksum) => (sum + Number.parseInt(checksum.slice(at, at + 8), 16)) | 0, 0);
  const starts = [0, 8, 16, 24].map((offset) => VERSION.length + offset);
  return format(Int32Array.from(starts, (at) => lane(checksums, at) - lane(less, at)));
}
