import type { Generated } from "kysely";
import type { AlertName, Notice, Signal } from "../../core/alert.js";
import type { JsonColumn } from "../schema.js";

export interface SignalRow {
  signal: Signal;
  source: string | null;
  table_name: string | null;
  value: number;
}

export interface AlertTables {
  /** Counts since the store was made. Triggers keep them, and deleting spans does not lower them. */
  "prunewatch.totals": { name: string; source: string; detail: string; slot: number; amount: string };
  /** Arrivals of spans, and changes in the queue, for each five minutes. */
  "prunewatch.activity": { name: string; source: string; period: Date; slot: number; amount: number; last_at: Date };
  "prunewatch.turns": { job: string; taken_at: Date };
  "prunewatch.trends": SignalRow & { found_at: Generated<Date> };
  /** The conditions that hold now, other than incidents. */
  "prunewatch.alerts": {
    key: string;
    alert: AlertName;
    source: string;
    table_name: string | null;
    since: Generated<Date>;
    announced: Generated<boolean>;
  };
  "prunewatch.announced_incidents": { incident_id: number; stage: string };
  "prunewatch.outbox": {
    id: Generated<number>;
    key: string;
    notice: JsonColumn<Notice>;
    created_at: Generated<Date>;
    available_at: Generated<Date>;
    attempts: Generated<number>;
    /** The receiver asked for a pause, so nothing is sent before `available_at`. */
    holds_all: Generated<boolean>;
    failure: string | null;
    delivered_at: Date | null;
  };
  "prunewatch.drills": {
    id: Generated<number>;
    at: Generated<Date>;
    actor: string | null;
    caught: boolean;
    engines: JsonColumn<object[]>;
  };
  "prunewatch_views.signals": SignalRow;
}
