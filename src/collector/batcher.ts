interface Waiting<Item> {
  items: Item[];
  settle(written: Promise<void>): void;
}

/** Writes at once while a writer is free. What arrives while all are busy goes out together, in one commit. */
export class Batcher<Item> {
  private readonly waiting: Waiting<Item>[] = [];

  constructor(
    private freeWriters: number,
    private readonly fullBatch: number,
    private readonly write: (items: Item[]) => Promise<void>,
  ) {}

  add(items: Item[]): Promise<void> {
    return new Promise((settle) => {
      this.waiting.push({ items, settle });
      if (this.freeWriters > 0) void this.drain();
    });
  }

  private async drain(): Promise<void> {
    this.freeWriters--;
    while (this.waiting.length > 0) {
      let size = 0;
      const last = this.waiting.findIndex(({ items }) => {
        size += items.length;
        return size >= this.fullBatch;
      });
      const batch = this.waiting.splice(0, last < 0 ? this.waiting.length : last + 1);
      const written = this.write(([] as Item[]).concat(...batch.map(({ items }) => items)));
      for (const { settle } of batch) settle(written);
      await written.catch(() => {});
    }
    this.freeWriters++;
  }
}
