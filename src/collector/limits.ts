import { HTTPException } from "hono/http-exception";

const MAX_HELD_BYTES = 256 * 2 ** 20;

export function tooLarge(limit: string): never {
  throw new HTTPException(413, { message: `A request may hold at most ${limit}. Send smaller batches.` });
}

/** Counts more bytes against a request, and throws a 429 if there is no room for them. */
export type Hold = (bytes: number) => void;

/** Bounds the memory of all requests that are under way, however many there are and however slow the store is. */
export class Admission {
  private held = 0;

  async run<Result>(work: (hold: Hold) => Promise<Result>): Promise<Result> {
    let own = 0;
    try {
      return await work((bytes) => {
        if (this.held + bytes > MAX_HELD_BYTES) {
          throw new HTTPException(429, { message: "The collector is overloaded. Try again." });
        }
        own += bytes;
        this.held += bytes;
      });
    } finally {
      this.held -= own;
    }
  }
}
