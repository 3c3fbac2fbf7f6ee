import type { Finding, RowGroupRange, ValueField } from "./finding.js";
import type { Cause } from "./verdict.js";

/** `warning`: false metadata that no query is known to have hit. `page`: a mismatch. */
export type Severity = "warning" | "page";

export type IncidentState = "open" | "acknowledged" | "silenced" | "resolved";

export type EventKind = "opened" | "escalated" | "acknowledged" | "silenced" | "unmuted" | "resolved";

export type PublicFinding = Omit<Finding, ValueField>;

export interface IncidentSummary {
  id: number;
  source: string;
  table: string;
  cause: Cause;
  severity: Severity;
  state: IncidentState;
  first_seen_at: string;
  last_seen_at: string;
  mismatches: number;
  files: number;
  silenced_until: string | null;
  /** What the last look for a fix found. */
  open_because: string | null;
  resolved_at: string | null;
  resolution: string | null;
}

/** It holds no literal and no value from the data. */
export interface Incident extends IncidentSummary {
  engine: string;
  /** `file` is absolute. */
  findings: PublicFinding[];
  /** The runs that used a flawed column of a flawed file, whatever their answer was. */
  exposed: number;
  /** When the first of those ran, which can be long before the fault was seen. */
  exposed_since: string | null;
  /** The file, or the table whose log or summary makes the claim. Null if a mismatch opened the incident. */
  audit_path: string | null;
  /** Of the newest mismatch. */
  detail: string | null;
  queries: { query_hash: string; query: string | null; mismatches: number; exposed: number }[];
  services: string[];
  trace_ids: string[];
  events: { at: string; kind: EventKind; actor: string | null; note: string | null }[];
}

/** What stops wrong answers until the data is fixed. */
export interface Mitigation {
  /** Null where no setting does. */
  setting: string | null;
  advice: string;
}

export interface IncidentReport extends Incident {
  /** A shell command. */
  reproduce: string;
  mitigation: Mitigation;
}

/** A flawed file's claims beside the truth. These are values from the data. */
export interface Claims {
  path: string;
  findings: Finding[];
  /** Of every row group, in the flawed columns. Null until they have been read, and empty if that came too late. */
  ranges: RowGroupRange[] | null;
}
