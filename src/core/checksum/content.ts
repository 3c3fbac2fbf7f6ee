import { addChecksums, Checksum, type RowVisitor } from "./checksum.js";
import type { RowBatch } from "./row-batch.js";

const BUCKETS = 8;

export const PARITY_BITS = BUCKETS * 128;

/** A multiset of rows. The digests of a table's files add up to the table's. */
export interface Digest {
  rows: number;
  checksum: string;
}

export interface Content extends Digest {
  /** The rows' hashes under XOR, in hex. It finds the files that add up to some others, and proves nothing. */
  parity: string;
}

export const NO_CONTENT: Content = { rows: 0, checksum: addChecksums([]), parity: "0" };

export function total(parts: Digest[], less: Digest[] = []): Digest {
  const rowsOf = (all: Digest[]): number => all.reduce((sum, { rows }) => sum + rows, 0);
  const checksumsOf = (all: Digest[]): string[] => all.map(({ checksum }) => checksum);
  return { rows: rowsOf(parts) - rowsOf(less), checksum: addChecksums(checksumsOf(parts), checksumsOf(less)) };
}

export function holdSameRows(some: Digest[], others: Digest[]): boolean {
  const [one, other] = [total(some), total(others)];
  return one.rows === other.rows && one.checksum === other.checksum;
}

export function parityOf(parts: Content[]): bigint {
  return parts.reduce((all, { parity }) => all ^ BigInt(`0x${parity}`), 0n);
}

export function merge(parts: Content[]): Content {
  return { ...total(parts), parity: parityOf(parts).toString(16) };
}

export class ContentTally {
  private readonly checksum = new Checksum();
  private readonly parity = new Int32Array(PARITY_BITS / 32);

  private readonly visit: RowVisitor = (hash) => {
    const { parity } = this;
    const start = 4 * ((hash[0] as number) & (BUCKETS - 1));
    for (let lane = 0; lane < 4; lane++)
      parity[start + lane] = (parity[start + lane] as number) ^ (hash[lane] as number);
  };

  add(batch: RowBatch): void {
    this.checksum.add(batch, this.visit);
  }

  get content(): Content {
    const { rows, value: checksum } = this.checksum;
    return { rows, checksum, parity: rows === 0 ? "0" : Buffer.from(this.parity.buffer).toString("hex") };
  }
}
