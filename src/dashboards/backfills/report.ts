import type {
  Actor,
  BackfillState,
  Changes,
  Check,
  Declaration,
  Examination,
  ExposureWindow,
  ReplayedQuery,
  Totals,
} from "../../core/backfill.js";
import type { Digest } from "../../core/checksum/content.js";
import { readExposure, withEarlier } from "../../store/backfills/exposure.js";
import {
  checkLedger,
  type Entry,
  entryOf,
  type Head,
  type Kind,
  type LedgerState,
  readEntries,
} from "../../store/backfills/ledger.js";
import type { Store } from "../../store/schema.js";

const REPORT_FORMAT = "prunewatch-backfill-report/1";

interface Act {
  at: string;
  by: Actor;
}

type Side = Totals & { snapshot: string; table_version: string | null; outside: Digest | null };

/** All that is known of one backfill. It holds no literal and no value from the data but the names of partitions. */
export interface Report
  extends Declaration,
    Examination,
    Omit<Changes, "outside_before" | "outside" | "without_appends"> {
  format: typeof REPORT_FORMAT;
  id: string;
  source: string;
  table: string;
  state: BackfillState;
  generated_at: string;
  begun: Act;
  ended: Act | null;
  abandoned: (Act & { reason: string }) | null;
  before: Side;
  /** With the appends, but for the rows outside. */
  after: (Side & Pick<Changes, "without_appends">) | null;
  /** With pruning on, by the queries that ran at both ends; and by prunewatch itself, for its checks. */
  bytes_read: {
    queries_before: number | null;
    queries_after: number | null;
    checks_before: number;
    checks_after: number | null;
  };
  fault: { exposure: ExposureWindow; fix: Fix | null } | null;
  sign_offs: (Act & { exception: string | null })[];
  names_erased: boolean;
  ledger: LedgerState & { entries: (Head & Act & { kind: Kind })[] };
}

export interface Fix {
  at: string;
  /** Null unless it came with a backfill that passed. */
  by_backfill: string | null;
  snapshot: string;
  checks: Check[];
  queries: ReplayedQuery[];
}

const actOf = ({ at, actor }: Entry): Act => ({ at, by: actor });

/** Reads the ledger alone, but for the queries that a fault which is not yet fixed goes on exposing. */
export async function readReport(store: Store, id: string): Promise<Report | undefined> {
  const entries = await readEntries(store, { backfill: id });
  const [begun, ended, abandoned] = [
    entryOf(entries, "begun"),
    entryOf(entries, "ended"),
    entryOf(entries, "abandoned"),
  ];
  if (!begun) return undefined;
  const { reason, where, expect_unchanged, no_appends, layout_version } = begun.summary;
  const {
    checks = [],
    findings = [],
    hazards = [],
    unchecked = [],
    queries = [],
    census,
    changes,
  } = ended?.evidence ?? {};
  const { partitions = [], files = [], columns = [], outside = null, without_appends = null } = changes ?? {};
  const sideOf = ({ totals, snapshot, table_version }: typeof begun.evidence.census, outside: Digest | null): Side => ({
    ...totals,
    ...{ snapshot, table_version, outside },
  });
  return {
    format: REPORT_FORMAT,
    ...{ id, source: begun.source, table: begun.table_name },
    state: ended?.summary.verdict ?? (abandoned ? "abandoned" : "open"),
    generated_at: new Date().toISOString(),
    ...{ reason, where, expect_unchanged, no_appends, layout_version },
    begun: actOf(begun),
    ended: ended ? actOf(ended) : null,
    abandoned: abandoned ? { ...actOf(abandoned), ...abandoned.summary } : null,
    before: sideOf(begun.evidence.census, changes?.outside_before ?? begun.evidence.outside),
    after: census ? { ...sideOf(census, outside), without_appends } : null,
    ...{ checks, partitions, files, columns, findings, hazards, unchecked, queries },
    bytes_read: {
      queries_before: ended?.summary.query_bytes_before ?? null,
      queries_after: ended?.summary.query_bytes_after ?? null,
      checks_before: begun.evidence.bytes_read,
      checks_after: ended?.summary.bytes_read ?? null,
    },
    fault: ended ? await faultOf(store, ended, entryOf(entries, "fixed")) : null,
    sign_offs: entries.flatMap((entry) => (entry.kind === "signed_off" ? { ...actOf(entry), ...entry.summary } : [])),
    names_erased: begun.erased || (ended?.erased ?? false),
    ledger: {
      ...(await checkLedger(store)),
      entries: entries.map((entry) => ({ seq: entry.seq, kind: entry.kind, ...actOf(entry), hash: entry.hash })),
    },
  };
}

async function faultOf(
  store: Store,
  ended: Entry<"ended">,
  fixed: Entry<"fixed"> | undefined,
): Promise<Report["fault"]> {
  const { exposure: earlier, queries } = ended.evidence;
  if (!earlier) return null;
  if (fixed) {
    const { exposure, ...evidence } = fixed.evidence;
    return { exposure, fix: { at: fixed.at, by_backfill: fixed.summary.by_backfill, ...evidence } };
  }
  const shapes = queries.map(({ query_hash }) => query_hash);
  return { exposure: withEarlier(await readExposure(store, ended, shapes, earlier.from), earlier), fix: null };
}
