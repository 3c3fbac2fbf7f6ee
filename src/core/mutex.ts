/** Grants turns in the order they were asked for. */
export class Mutex {
  private last: Promise<void> = Promise.resolve();

  /** Resolves to the function that ends the turn. */
  acquire(): Promise<() => void> {
    const previous = this.last;
    return new Promise((granted) => {
      this.last = new Promise((release) => previous.then(() => granted(release)));
    });
  }

  async run<T>(work: () => Promise<T>): Promise<T> {
    const release = await this.acquire();
    try {
      return await work();
    } finally {
      release();
    }
  }
}
