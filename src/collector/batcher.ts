interface Waiting<Item> {
  item: Item;
  size: number;
  settle(written: Promise<void>): void;
}

/** Writes at once while a writer is free. What arrives while all are busy goes out together, in one commit. */
export class Batcher<Item> {
  private readonly waiting: Waiting<Item>[] = [];

  constructor(
    private freeWriters: number,
    private readonly fullSize: number,
    private readonly write: (items: Item[], size: number) => Promise<void>,
  ) {}

  add(item: Item, size: number): Promise<void> {
    return new Promise((settle) => {
      this.waiting.push({ item, size, settle });
      if (this.freeWriters > 0) void this.drain();
    });
  }

  private async drain(): Promise<void> {
    this.freeWriters--;
    while (this.waiting.length > 0) {
      let [taken, size] = [0, 0];
      while (taken < this.waiting.length && size < this.fullSize) size += this.waiting[taken++]?.size ?? 0;
      const batch = this.waiting.splice(0, taken);
      const written = this.write(
        batch.map(({ item }) => item),
        size,
      );
      for (const { settle } of batch) settle(written);
      await written.catch(() => {});
    }
    this.freeWriters++;
  }
}
