import type { RowBatch } from "../core/checksum/row-batch.js";
import type { Counters } from "../core/counters.js";
import type { Replay } from "../core/replay.js";
import type { Source } from "../core/source.js";
import { Inconclusive, type Outage, type Outcome } from "../core/verdict.js";

/** All that the reconciler knows of an engine. A process has one rerun open at a time. Anything here may throw `Inconclusive`. */
export interface Engine {
  /** Vets the query, restores its context and fixes the data that every run will read. */
  open(request: RerunRequest): Promise<Rerun>;
  /** Decodes what many of the waiting queries read, once for them all, if that fits and pays. True if it now holds copies. */
  share?(request: SharingRequest): Promise<boolean>;
}

export interface SharingRequest extends Pick<RerunRequest, "source" | "scratch"> {
  /** Each stands for `count` queries of its shape on its snapshot. */
  waiting: (Pick<RerunRequest, "replay" | "snapshot"> & { count: number })[];
}

export interface RerunRequest {
  source: Source;
  replay: Replay;
  /** The snapshot to read, if it is still there. */
  snapshot?: string;
  /**
   * For proof of a fix: the pruned side prunes even if the server has been told not to, or would rather scan.
   * Otherwise the setting that stops the harm would pass for the repair.
   */
  insists?: boolean;
  /** The reference reads the copies that `share` made, and `open` throws if they lack something. Only a match counts. */
  shared?: boolean;
  /** The only place where the engine may write. */
  scratch: string;
}

/** `pruned` has the engine's defaults. In `reference` nothing is skipped, and no statistic is believed. */
export type Side = "pruned" | "reference";

/** A settled query has one answer: ties are broken by the values themselves, and floats are summed in that order. */
export type Variant = "as_written" | "settled" | "settled_in_reverse";

/** How far the query leaves its answer to the engine. */
export interface Freedom {
  /** `final_cut`: the only choice is among the rows that tie at a top-level LIMIT. */
  ties: "none" | "final_cut" | "inner";
  floats: boolean;
  /** What varies even in the settled query, as a phrase such as "reads the clock". */
  unsettled?: string;
}

/** Why the two sides differ. Where the fault is not in a file, a finding's `file` names the index or partition. */
export type Explanation = Pick<Outcome, "cause" | "findings" | "hazards"> &
  Partial<Pick<Outcome, "flawed_files">> & {
    /** A sentence for the detail that names what is at fault. */
    culprit?: string;
  };

export interface Rerun {
  /** Null where the engine cannot name the data that it reads. */
  readonly snapshot: string | null;
  readonly engineVersion: string;
  readonly settings: Record<string, string>;
  /** Whether the query has a top-level ORDER BY. */
  readonly ordered: boolean;
  /** Why the application's session may have been another, so that what it got says nothing. */
  readonly contextDoubt?: string;
  /** Why the rerun's form of the query may give another result, so that only agreement with the application counts. */
  readonly rewriteDoubt?: string;
  /** What a match does not speak for, as a sentence, such as pruning that the reference cannot turn off. */
  readonly caveat?: string;
  /** A reference run throws unless the engine's counters show that it skipped nothing. */
  run(side: Side, variant: Variant, consume: (batch: RowBatch) => void): Promise<Counters>;
  /** Call it after a first run. */
  freedom(): Promise<Freedom>;
  /** Call it after a mismatch. It has the budget's time again. */
  findCause(): Promise<Explanation>;
  /** Checks the claims that even the reference believes, if there are any. A match stands only if they are true. */
  checkBlindSpots?(): Promise<Explanation | undefined>;
  /**
   * For an engine that cannot fix its data at `open`. Equal results need no more, but before a difference counts, this
   * pins the data or notes its version. True if the runs so far may have read other data, and must be made again.
   */
  holdStill?(): Promise<boolean>;
  /** Whether the data is no longer what it was when it was fixed. */
  dataChanged(): boolean | Promise<boolean>;
  close(): void | Promise<void>;
}

const OUTAGES: Record<Outage, string> = {
  unreachable: "The engine cannot be reached, or will not let prunewatch in.",
  interrupted: "The engine was lost in mid-run.",
  refused: "S3 would not give the query's files.",
};

/** Says nothing about the query, so the sample is worth another try. */
export class EngineOutage extends Inconclusive {
  constructor(
    private readonly outage: Outage,
    engineMessage: string,
  ) {
    super("engine_error", OUTAGES[outage], engineMessage);
  }

  override toOutcome(): Outcome {
    return { ...super.toOutcome(), outage: this.outage };
  }
}

/** The engine accepted the query and failed while running it. */
export class EngineFailure extends Inconclusive {
  constructor(engineMessage: string) {
    super("engine_error", "The engine failed while running the query.", engineMessage);
  }
}
