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
const POLL_MS = 100;
const LANES = 3;
/** A later lane, and so its process, is used only while each earlier one is in a turn that has lasted this long. */
const LONG_TURN_MS = 3000;

interface Lane {
  reruns: RerunProcess;
  busySince?: number;
}

/** Begins and ends backfills, and watches every table for changes that none declares. Any number can share a store. */
export class BackfillWatcher {
  private readonly tables: TableName[];
  private readonly options: TurnOptions;
  private readonly lanes: Lane[] = Array.from({ length: LANES }, () => ({ reruns: new RerunProcess() }));
  private readonly loops: Loop[];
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
    const needed = this.lanes.slice(0, this.tables.length);
    this.loops = needed.map((lane) => new Loop("the watch on backfills", () => this.step(lane), log));
  }

  /** Checks that are under way are dropped, and start again with the next reconciler. */
  async stop(): Promise<void> {
    await Promise.all(this.loops.map((loop, index) => loop.stop(() => this.lanes[index]?.reruns.close())));
  }

  /** Gives the milliseconds to wait before the lane's next step. */
  private async step(lane: Lane): Promise<number> {
    const earlier = this.lanes.slice(0, this.lanes.indexOf(lane));
    if (earlier.some(({ busySince = Date.now() }) => Date.now() - busySince < LONG_TURN_MS)) return POLL_MS;
    if (!this.isRegistered) {
      await wakeTables(this.store, this.tables);
      this.isRegistered = true;
    }
    const watch = await claimTable(this.store, this.tables, randomUUID(), LEASE_SECONDS);
    if (!watch) return POLL_MS;
    // If a renewal fails, another reconciler may do the same work, but only one can enter it in the ledger.
    const renewal = setInterval(() => holdTable(this.store, watch, LEASE_SECONDS).catch(() => {}), RENEW_MS);
    lane.busySince = Date.now();
    const pause = await this.turn(watch, lane.reruns);
    lane.busySince = undefined;
    clearInterval(renewal);
    await releaseTable(this.store, watch, pause);
    return 1;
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
