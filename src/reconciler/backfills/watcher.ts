import { randomUUID } from "node:crypto";
import type { TableName } from "../../core/backfill.js";
import { messageOf } from "../../core/errors.js";
import type { Log } from "../../core/log.js";
import type { Source } from "../../core/source.js";
import { claimTable, holdTable, releaseTable, type Watch, wakeTables } from "../../store/backfills/watches.js";
import type { Store } from "../../store/schema.js";
import { Loop } from "../loop.js";
import { RerunProcess } from "../rerun-process.js";
import { Desk } from "./desk.js";
import { type TurnOptions, takeTurn } from "./turn.js";

const LEASE_SECONDS = 15;
const RENEW_MS = 5000;
const RETRY_SECONDS = 2;
const A_WEEK = 7 * 86_400;
const IDLE_SECONDS = 2;
const IDLE_TURNS_PER_SECOND = 5;
/** A later lane, and its process, starts only on a table that the earlier ones have kept waiting. */
const LANES = [
  { overdueSeconds: 0, pollMs: 100 },
  { overdueSeconds: 1, pollMs: 500 },
  { overdueSeconds: 2, pollMs: 1000 },
];

/** Begins and ends backfills, and watches every table for changes that none declares. Any number can share a store. */
export class BackfillWatcher {
  private readonly tables: TableName[];
  private readonly options: TurnOptions;
  private readonly lanes: { loop: Loop; reruns: RerunProcess }[];
  private isRegistered = false;

  constructor(
    private readonly store: Store,
    private readonly sources: Map<string, Source>,
    private readonly log: Log,
    abandonAfterSeconds = A_WEEK,
  ) {
    this.tables = [...sources.values()].flatMap(({ name, tables }) =>
      Object.keys(tables).map((table_name) => ({ source: name, table_name })),
    );
    this.options = {
      abandonAfterSeconds,
      idleSeconds: Math.max(IDLE_SECONDS, this.tables.length / IDLE_TURNS_PER_SECOND),
    };
    this.lanes = LANES.slice(0, this.tables.length).map(({ overdueSeconds, pollMs }) => {
      const reruns = new RerunProcess();
      const step = async (): Promise<number> => ((await this.step(reruns, overdueSeconds)) ? 1 : pollMs);
      return { reruns, loop: new Loop("the watch on backfills", step, log) };
    });
  }

  /** Checks that are under way are dropped, and start again with the next reconciler. */
  async stop(): Promise<void> {
    await Promise.all(this.lanes.map(({ loop, reruns }) => loop.stop(() => reruns.close())));
  }

  /** Gives whether a table was due. */
  private async step(reruns: RerunProcess, overdueSeconds: number): Promise<boolean> {
    if (!this.isRegistered && overdueSeconds === 0) {
      await wakeTables(this.store, this.tables);
      this.isRegistered = true;
    }
    const watch = await claimTable(this.store, this.tables, randomUUID(), {
      leaseSeconds: LEASE_SECONDS,
      overdueSeconds,
    });
    if (!watch) return false;
    // If a renewal fails, another reconciler may do the same work, but only one can enter it in the ledger.
    const renewal = setInterval(() => holdTable(this.store, watch, LEASE_SECONDS).catch(() => {}), RENEW_MS);
    const pause = await this.turn(watch, reruns).finally(() => clearInterval(renewal));
    await releaseTable(this.store, watch, pause);
    return true;
  }

  private async turn(watch: Watch, reruns: RerunProcess): Promise<number> {
    const { source, table_name: table } = watch;
    try {
      const desk = new Desk(this.store, this.sources.get(source) as Source, table, reruns, this.log);
      return await takeTurn(desk, watch, this.options);
    } catch (error) {
      if (reruns.process.isClosed) return 0;
      this.log.error({ source, table, error: messageOf(error) }, "the watch on a table failed and will try again");
      return RETRY_SECONDS;
    }
  }
}
