import type { RowVisitor } from "../../core/checksum/checksum.js";
import type { ExampleRow } from "../../core/verdict.js";
import { BUCKETS, bucketOf, type Run } from "./runner.js";

const MAX_EXAMPLES = 20;

/** Finds rows that only one side has, by reading both sides again and keeping a few of the buckets that differ. */
export class RowDifference {
  private readonly watched = new Set<number>();
  private readonly tally = new Map<string, { surplus: number; example: ExampleRow }>();

  constructor(pruned: Run, reference: Run) {
    for (let bucket = 0; bucket < BUCKETS && this.watched.size < 2 * MAX_EXAMPLES; bucket++) {
      if (pruned.buckets[bucket] !== reference.buckets[bucket]) this.watched.add(bucket);
    }
  }

  readonly visitPruned = this.visitor(1);
  readonly visitReference = this.visitor(-1);

  get missing(): ExampleRow[] {
    return this.examples(-1);
  }

  get extra(): ExampleRow[] {
    return this.examples(1);
  }

  private visitor(sign: number): RowVisitor {
    return (hash, batch, row) => {
      if (!this.watched.has(bucketOf(hash))) return;
      const key = hash.join();
      const entry = this.tally.get(key) ?? { surplus: 0, example: batch.example(row) };
      entry.surplus += sign;
      if (entry.surplus === 0) this.tally.delete(key);
      else this.tally.set(key, entry);
    };
  }

  private examples(sign: number): ExampleRow[] {
    return [...this.tally.values()]
      .filter(({ surplus }) => Math.sign(surplus) === sign)
      .flatMap(({ surplus, example }) => Array<ExampleRow>(Math.min(Math.abs(surplus), MAX_EXAMPLES)).fill(example))
      .slice(0, MAX_EXAMPLES);
  }
}
