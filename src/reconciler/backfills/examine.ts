import type { Census, Changes, Check, Examination } from "../../core/backfill.js";
import { type Finding, withoutValues } from "../../core/finding.js";
import { count } from "../../core/format.js";
import type { Fault } from "../../store/backfills/schema.js";
import { readNewFiles, scopeNow } from "./arrivals.js";
import { auditChanges } from "./audit.js";
import { censusOf, type OpenBackfill } from "./baseline.js";
import type { ListedFile, Listing } from "./child/list.js";
import type { Desk } from "./desk.js";
import { judgeContent } from "./judge/content.js";
import { replayQueries } from "./replay.js";
import { letWritersFinish, onStillFiles } from "./settle.js";
import { type MeasuredFile, without } from "./table-file.js";

const NOTES_KEPT = 200;

export interface Examined {
  examination: Examination;
  census: Census;
  changes: Changes;
  fault: Fault;
  /** The files that the backfill answers for, at both ends. */
  before: MeasuredFile[];
  after: ListedFile[];
  /** Values from the data, for the erasable part of the ledger. */
  values: object;
}

/** Holds the table as it is now against its baseline. The queries that `failed` before must have a match. */
export async function examine(desk: Desk, backfill: OpenBackfill, failed: number[] = []): Promise<Examined> {
  const early = await letWritersFinish(desk);
  const { result, moved } = await onStillFiles(
    desk,
    (listing) => examineListing(desk, backfill, failed, listing, early),
    ({ after }) => after,
  );
  if (moved.length === 0) return result;
  // What was found may be the work of a writer that had not finished, so none of it stands either way.
  const detail = `The table would not hold still: ${count(moved.length, "file")} changed during the checks, three times over.`;
  const checks: Check[] = [
    { name: "table", result: "incomplete", detail, places: moved.map(({ path }) => ({ path })) },
  ];
  return { ...result, examination: { ...result.examination, checks } };
}

async function examineListing(
  desk: Desk,
  backfill: OpenBackfill,
  failed: number[],
  listing: Listing,
  early: Set<string>,
): Promise<Examined> {
  const scope = await scopeNow(desk, backfill, listing);
  const isOwn = (file: { partition: string }): boolean => !scope.cededTo(file);

  const kept = backfill.files.filter(isOwn);
  const disturbed = new Set(without(kept, listing.files).map(({ partition }) => partition));
  const oldPaths = new Set(kept.map(({ path }) => path));
  // A new file that is still being written is an append if it was begun after the end, or where the backfill has no business.
  const isUnderWay = (file: ListedFile): boolean =>
    file.state === "unfinished" &&
    !oldPaths.has(file.path) &&
    (!early.has(file.path) || (scope.placementOf(file) === "outside" && !disturbed.has(file.partition)));
  const underWay = listing.files.filter(isUnderWay);
  const listed = without(listing.files.filter(isOwn), underWay);

  const arrivals = (await readNewFiles(desk, backfill, scope, listed)).filter(isOwn);
  const known = new Map([...kept, ...arrivals].map((file) => [file.version, file]));
  const after = listed.flatMap(({ version }) => known.get(version) ?? []);
  const content = judgeContent({ before: kept, after, arrivals }, backfill.declaration);

  const audited = new Set(backfill.audits);
  const skipped = new Set(without(listing.files, listed).map(({ file }) => file.path));
  const units = listing.units.filter(({ key, file }) => !audited.has(key) && !skipped.has(file?.path ?? ""));
  const audits = await auditChanges(desk, units, listed.length - without(listed, kept).length);
  const replays = await replayQueries(desk, backfill, failed, listing);

  const places = new Map(
    [...replays.mismatches.flatMap(({ findings }) => findings), ...audits.findings].map((note) => [
      placeKey(note),
      note,
    ]),
  );
  const findings = [...places.values()].slice(0, NOTES_KEPT);
  const hazards = audits.hazards.slice(0, NOTES_KEPT);
  const neighbours = new Set([...backfill.files, ...listing.files].flatMap((file) => scope.cededTo(file) ?? []));
  const left = [
    ...[...neighbours].map(
      (id) => `The partitions of backfill ${id}, which overlapped this one in time, are left to its own checks.`,
    ),
    ...(underWay.length > 0 ? [`The checks left out ${count(underWay.length, "append")} still being written.`] : []),
  ].map((detail): Check => ({ name: "table", result: "not_checked", detail, places: [] }));
  return {
    examination: {
      checks: [...content.checks, ...audits.checks, ...replays.checks, ...left].map((check) => ({
        ...check,
        places: check.places.slice(0, NOTES_KEPT),
      })),
      findings: findings.map(withoutValues),
      hazards: hazards.map(withoutValues),
      unchecked: [...audits.unchecked, ...unreadable([...without(kept, after), ...after])].slice(0, NOTES_KEPT),
      queries: replays.queries,
    },
    census: censusOf(listing, after),
    changes: content.changes,
    fault: {
      audits: audits.unsound,
      samples: replays.queries.filter(({ verdict }) => verdict === "mismatch").map(({ sample_id }) => sample_id),
      content: content.checks.some(({ result }) => result === "failed"),
    },
    before: kept,
    after: listed,
    values: {
      findings,
      hazards,
      rows: replays.mismatches.map(({ missing_rows, extra_rows }) => ({ missing_rows, extra_rows })),
    },
  };
}

const placeKey = ({ file, data_file, row_group, column, kind, field }: Finding): string =>
  JSON.stringify([file, data_file, row_group, column, kind, field]);

/** The engine's message can quote a value, so it stays out of reports. */
function unreadable(files: MeasuredFile[]): Examination["unchecked"] {
  const note = {
    row_group: null,
    column: null,
    cause: "unsupported" as const,
    problem: "its rows could not be read for the checksum",
  };
  return files.filter(({ all }) => !all).map(({ path }) => ({ file: path, ...note }));
}
