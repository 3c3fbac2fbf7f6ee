import type { ColumnType, Generated } from "kysely";
import type { Finding, RowGroupRange } from "../../core/finding.js";
import type { EventKind, PublicFinding, Severity } from "../../core/incident.js";
import type { Cause } from "../../core/verdict.js";
import type { Impact } from "./impact.js";

type Json<Value> = ColumnType<Value, string, string>;

export interface IncidentTables {
  "prunewatch.incidents": {
    id: Generated<number>;
    source: string;
    engine: string;
    /** The table, or the folder of files that are in none. With source and cause, it tells incidents apart. */
    subject: string;
    table_name: string;
    cause: Cause;
    severity: Severity;
    flawed_columns: string[];
    /** Those that are not a file's false claims: of indexes, partitions and hazards. */
    findings: ColumnType<PublicFinding[], never, string>;
    /** What `prunewatch audit` has to be given to see the first finding. */
    audit_path: string | null;
    first_seen_at: Generated<Date>;
    last_seen_at: Generated<Date>;
    /** Rises with each new piece of evidence, so that a fix that was seen before it cannot resolve the incident. */
    revision: Generated<number>;
    acknowledged_at: Date | null;
    silenced_until: Date | null;
    recheck_at: Generated<Date>;
    open_because: string | null;
    resolved_at: Date | null;
    resolution: string | null;
    /** Recorded a day after it is resolved. From then on its samples may expire. */
    impact: ColumnType<Impact | null, never, never>;
  };
  "prunewatch.incident_events": {
    id: Generated<number>;
    incident_id: number;
    at: Generated<Date>;
    kind: EventKind;
    actor: string | null;
    note: string | null;
  };
  "prunewatch.incident_files": {
    incident_id: number;
    key: string;
    path: string;
    seen_at: Generated<Date>;
    gone_at: Date | null;
    /** False while its findings are those of a mismatch, which cover only the columns that the query used. */
    audited: boolean;
    findings: Json<PublicFinding[]>;
  };
  "prunewatch.incident_samples": { incident_id: number; sample_id: number };
  "prunewatch.incident_snapshots": { incident_id: number; snapshot: string };
  "prunewatch_private.incident_claims": {
    incident_id: number;
    key: string;
    findings: Json<Finding[]>;
    ranges: Json<RowGroupRange[] | null>;
  };
  /** Each distinct query that failed, with its newest sample. */
  "prunewatch_private.failed_queries": {
    incident_id: number;
    query_key: string;
    query_hash: string;
    sample_id: number;
    cleared_at: Date | null;
  };
}
