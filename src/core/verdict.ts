import type { Finding, FlawedFile, Hazard } from "./finding.js";
import type { Json } from "./json.js";

export type Verdict = "match" | "mismatch" | "inconclusive";

export type Basis = "reported" | "paired";

export type Reason =
  | "nondeterministic"
  | "data_changed"
  | "context_differs"
  | "not_replayable"
  | "refused"
  | "over_budget"
  | "engine_error"
  | "reference_pruned"
  | "no_source"
  | "shed";

export type Cause = "metadata" | "reader" | "unreproduced" | "unknown";

export type Outage = "unreachable" | "interrupted" | "refused";

export const CAUSES: Record<Cause, string> = {
  metadata: "The metadata makes a false claim about the data.",
  reader: "The metadata of the columns that the query uses is valid, so the engine misread it.",
  unreproduced: "Only the application's run was wrong. Look for a stale cache of footers or files in it.",
  unknown: "Not all that the query uses could be checked. If the table is files, run prunewatch audit on them.",
};

export type ExampleRow = Record<string, Json>;

export interface RunSummary {
  rows: number | null;
  checksum: string | null;
  groups_considered: number | null;
  groups_read: number | null;
  bytes_opened: number | null;
}

/** The end of one rerun, named as `check --json` prints it and as the store keeps it. */
export interface Outcome {
  verdict: Verdict;
  basis: Basis | null;
  reason: Reason | null;
  cause: Cause | null;
  /** One sentence in prunewatch's own words. It holds no literal and no value from the data. */
  detail: string;
  /** The results agree only up to the rounding of float aggregates, over the same input rows. */
  tolerance: boolean;
  pruned: RunSummary | null;
  reference: RunSummary | null;
  snapshot: string | null;
  engine_version: string | null;
  /** What turned pruning off, and the session settings that both runs had. */
  settings: Record<string, string>;
  /** What the audit holds against the columns of a mismatch. From here on, the fields can hold personal data. */
  findings: Finding[];
  hazards: Hazard[];
  /** The findings again, by the file that makes them. */
  flawed_files: FlawedFile[];
  missing_rows: ExampleRow[];
  extra_rows: ExampleRow[];
  engine_message: string | null;
  /** The engine could not be reached, or was lost during the rerun. The service then keeps the sample. */
  outage?: Outage;
}

export function outcome(fields: Pick<Outcome, "verdict" | "detail"> & Partial<Outcome>): Outcome {
  const { verdict, ...rest } = fields;
  return {
    verdict,
    basis: null,
    reason: null,
    cause: null,
    tolerance: false,
    pruned: null,
    reference: null,
    snapshot: null,
    engine_version: null,
    settings: {},
    findings: [],
    hazards: [],
    flawed_files: [],
    missing_rows: [],
    extra_rows: [],
    engine_message: null,
    ...rest,
  };
}

/** Thrown from anywhere in a rerun to end it as `inconclusive`. The message becomes the `detail`. */
export class Inconclusive extends Error {
  constructor(
    readonly reason: Reason,
    detail: string,
    readonly engineMessage?: string,
  ) {
    super(detail);
  }

  toOutcome(): Outcome {
    const { reason, message: detail, engineMessage = null } = this;
    return outcome({ verdict: "inconclusive", reason, detail, engine_message: engineMessage });
  }
}
