import type { RowBatch } from "../core/checksum/row-batch.js";
import type { Counters } from "../core/counters.js";
import type { ClaimKind } from "../core/finding.js";
import type { Replay } from "../core/replay.js";
import type { Source } from "../core/source.js";
import { Inconclusive } from "../core/verdict.js";
import type { FileVersion } from "../metadata/files/file-version.js";

/** All that the reconciler knows of an engine. A process has one rerun open at a time. Anything here may throw `Inconclusive`. */
export interface Engine {
  /** Vets the query, restores its context and fixes the data that every run will read. */
  open(request: RerunRequest): Promise<Rerun>;
}

export interface RerunRequest {
  source: Source;
  replay: Replay;
  /** The snapshot to read, if it is still there. */
  snapshot?: string;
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

export interface Suspects {
  files: FileVersion[];
  columns: string[];
  /** The kinds of claim that can make this engine's two sides differ. */
  claims: ClaimKind[];
}

export interface Rerun {
  readonly snapshot: string;
  readonly engineVersion: string;
  readonly settings: Record<string, string>;
  /** Whether the query has a top-level ORDER BY. */
  readonly ordered: boolean;
  /** Why the application's session may have been another, so that what it got says nothing. */
  readonly contextDoubt?: string;
  /** Why the rerun's form of the query may give another result, so that only agreement with the application counts. */
  readonly rewriteDoubt?: string;
  /** A reference run throws unless the engine's counters show that it skipped nothing. */
  run(side: Side, variant: Variant, consume: (batch: RowBatch) => void): Promise<Counters>;
  /** Call it after a first run. */
  freedom(): Promise<Freedom>;
  /** Where to look for the cause of a mismatch. */
  suspects(): Suspects;
  /** The claims that even the reference believes. A match stands only if they are true. */
  blindSpots(): Suspects;
  /** Whether the data is no longer what it was at `open`. */
  dataChanged(): boolean;
  close(): void;
}

/** The engine accepted the query and failed while running it. */
export class EngineFailure extends Inconclusive {
  constructor(engineMessage: string) {
    super("engine_error", "The engine failed while running the query.", engineMessage);
  }
}
