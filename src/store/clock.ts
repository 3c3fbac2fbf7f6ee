import { sql } from "kysely";
import type { Store } from "./schema.js";

const TRUSTED_MS = 60_000;

/** The store's time, which retention goes by. This machine's own may be as wrong as a span's. */
export class StoreClock {
  private last = { storeMs: 0, readAt: Number.NEGATIVE_INFINITY };

  constructor(private readonly store: Store) {}

  async now(): Promise<number> {
    if (performance.now() - this.last.readAt > TRUSTED_MS) {
      const { rows } = await sql<{ now: Date }>`SELECT clock_timestamp() AS now`.execute(this.store);
      this.last = { storeMs: Number(rows[0]?.now), readAt: performance.now() };
    }
    return Math.round(this.last.storeMs + performance.now() - this.last.readAt);
  }
}
