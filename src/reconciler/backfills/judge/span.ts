import { PARITY_BITS } from "../../../core/checksum/content.js";

/** With more items than this, parities can cancel by chance. */
const ROOM = PARITY_BITS - 64;
/** Of that room, this much is for the files that were there before, and the rest for those that came. */
export const CONDENSED = 256;
export const CAPACITY = ROOM - CONDENSED;

/**
 * Finds the items whose parities add up to a given one, by Gaussian elimination over GF(2). The same question about
 * checksums would be subset sum.
 */
export class Span<Item> {
  private readonly items: Item[] = [];
  /** `members` has a bit for each item that went into the parity. */
  private readonly basis: { parity: bigint; members: bigint }[] = [];

  constructor(
    private readonly parityOf: (item: Item) => bigint,
    items: Item[] = [],
  ) {
    for (const item of items) this.add(item);
  }

  /** Undefined if no items add up to it. Earlier items are preferred. */
  find(parity: bigint): Item[] | undefined {
    const reduced = this.reduce(parity);
    return reduced.parity === 0n ? this.items.filter((_, index) => (reduced.members >> BigInt(index)) & 1n) : undefined;
  }

  /** False if some of the items already add up to this one, or there is no room, and then it is left out. */
  add(item: Item): boolean {
    if (this.items.length === ROOM) return false;
    const { parity, members } = this.reduce(this.parityOf(item));
    if (parity === 0n) return false;
    this.basis.push({ parity, members: members | (1n << BigInt(this.items.length)) });
    this.items.push(item);
    return true;
  }

  private reduce(parity: bigint): { parity: bigint; members: bigint } {
    const reduced = { parity, members: 0n };
    for (const vector of this.basis) {
      const next = reduced.parity ^ vector.parity;
      if (next > reduced.parity) continue;
      reduced.parity = next;
      reduced.members ^= vector.members;
    }
    return reduced;
  }
}
