import { type Census, type Changes, type Check, type Examination, LOSSY } from "../../core/backfill.js";
import { type Finding, withoutValues } from "../../core/finding.js";
import { count } from "../../core/format.js";
import type { Fault } from "../../store/backfills/schema.js";
import { readNewFiles, scopeNow } from "./arrivals.js";
import { auditChanges } from "./audit.js";
import { censusOf, type OpenBackfill } from "./baseline.js";
import type { ListedFile, Listing } from "./child/list.js";
import { concernOf, partitionKey } from "./concern.js";
import type { Desk } from "./desk.js";
import { judgeContent } from "./judge/content.js";
import { judgeShared, noteOnShared } from "./judge/shared.js";
import { replayQueries } from "./replay.js";
import { letWritersFinish, onStillFiles } from "./settle.js";
import { type MeasuredFile, type TableFile, without } from "./table-file.js";
import { unitsToAudit } from "./units.js";

const NOTES_KEPT = 200;

export interface Examined {
  examination: Examination;
  census: Census;
  changes: Changes;
  fault: Fault;
  /** The files that the backfill answers for, at both ends. */
  before: MeasuredFile[];
  after: ListedFile[];
  appends: MeasuredFile[];
  /** The files now in the partitions that it declared, unless they would not hold still. */
  left: MeasuredFile[] | undefined;
  /** Values from the data, for the erasable part of the ledger. */
  values: object;
}

/** Holds the table as it is now against its baseline. Given a `fault`, it looks only at what failed. */
export async function examine(desk: Desk, backfill: OpenBackfill, fault?: Fault): Promise<Examined> {
  const early = await letWritersFinish(desk);
  const { result, moved } = await onStillFiles(
    desk,
    (listing) => examineListing(desk, backfill, fault, listing, early),
    ({ after }) => after,
  );
  if (moved.length === 0) return result;
  // What was found may be the work of a writer that had not finished, so none of it stands either way.
  const detail = `The table would not hold still: ${count(moved.length, "file")} changed during the checks, three times over.`;
  const checks: Check[] = [
    { name: "table", result: "incomplete", detail, places: moved.map(({ path }) => ({ path })) },
  ];
  return { ...result, left: undefined, examination: { ...result.examination, checks } };
}

async function examineListing(
  desk: Desk,
  backfill: OpenBackfill,
  fault: Fault | undefined,
  listing: Listing,
  early: Set<string>,
): Promise<Examined> {
  const scope = await scopeNow(desk, backfill, listing);
  const isConcerned = concernOf(backfill, fault);
  const isOwn = (file: TableFile): boolean => !scope.sharedWith(file)?.length;
  // When a fix is looked for, the time in which nothing was appended is over.
  const declaration = { ...backfill.declaration, ...(fault && { no_appends: false }) };

  const before = backfill.files.filter(isConcerned);
  const disturbed = new Set(without(before.filter(isOwn), listing.files).map(({ partition }) => partition));
  const oldPaths = new Set(before.map(({ path }) => path));
  const isElsewhere = (file: ListedFile): boolean =>
    !isOwn(file) ||
    (!declaration.no_appends && scope.placementOf(file) === "outside" && !disturbed.has(file.partition));
  // A new file that is still being written is an append if it was begun after the end, or where the backfill has no business.
  const isUnderWay = (file: ListedFile): boolean =>
    file.state === "unfinished" && !oldPaths.has(file.path) && (!early.has(file.path) || isElsewhere(file));
  const underWay = listing.files.filter(isConcerned).filter(isUnderWay);
  const whole = without(listing.files.filter(isConcerned), underWay);

  const arrivals = (await readNewFiles(desk, backfill, scope, whole)).filter(isConcerned);
  const known = new Map([...before, ...arrivals].map((file) => [file.version, file]));
  const all = whole.flatMap(({ version }) => known.get(version) ?? []);
  const [kept, after, listed] = [before.filter(isOwn), all.filter(isOwn), whole.filter(isOwn)];
  const content = judgeContent(
    { before: kept, after, arrivals: arrivals.filter(isOwn), isExcerpt: Boolean(fault) },
    declaration,
  );
  const shared = judgeShared({ before, after: all, arrivals }, { ...backfill, declaration }, scope);
  const neighbours = [...before, ...all].flatMap((file) => scope.sharedWith(file) ?? []);
  const isAssured = ({ result }: Check): boolean => result !== "passed" || shared.checks.length === 0;

  const answered = new Set([...listed, ...shared.written].map(({ version }) => version));
  const placed = await unitsToAudit(desk, backfill, scope, listing, ({ version }) => answered.has(version));
  const audited = placed.flatMap(({ file }) => file ?? []);
  const audits = await auditChanges(
    desk,
    placed.map(({ unit }) => unit),
    without(listed, audited).length,
  );
  const replays = await replayQueries(desk, backfill, listing, fault?.samples);
  const wrong = placed.filter(({ unit }) => audits.unsound.includes(unit.key));
  // A false claim that is about no one file concerns them all.
  const unsound = wrong.every(({ file }) => file) ? wrong.flatMap(({ file }) => file ?? []) : listed;
  const faulty = [...content.faulty, ...shared.faulty];

  const places = new Map(
    [...replays.mismatches.flatMap(({ findings }) => findings), ...audits.findings].map((note) => [
      placeKey(note),
      note,
    ]),
  );
  const findings = [...places.values()].slice(0, NOTES_KEPT);
  const hazards = audits.hazards.slice(0, NOTES_KEPT);
  const notes = noteOnShared(neighbours);
  if (underWay.length > 0) {
    const detail = `The checks left out ${count(underWay.length, "append")} still being written.`;
    notes.push({ name: "table", result: "not_checked", detail, places: [] });
  }
  return {
    examination: {
      checks: [
        ...content.checks.filter(isAssured),
        ...shared.checks,
        ...audits.checks,
        ...replays.checks,
        ...notes,
      ].map((check) => ({
        ...check,
        places: check.places.slice(0, NOTES_KEPT),
      })),
      findings: findings.map(withoutValues),
      hazards: hazards.map(withoutValues),
      unchecked: [...audits.unchecked, ...unreadable([...without(kept, after), ...after])].slice(0, NOTES_KEPT),
      queries: replays.queries,
    },
    census: censusOf(listing, all),
    changes: { ...content.changes, ...(neighbours.length > 0 && { without_appends: null }) },
    fault: {
      audits: audits.unsound,
      samples: replays.queries.filter(({ verdict }) => verdict === "mismatch").map(({ sample_id }) => sample_id),
      content: faulty.length > 0,
      partitions: [...new Set([...faulty, ...unsound].map((file) => partitionKey(backfill, file)))],
      impostors: [...content.impostors, ...shared.impostors].map(({ version }) => version),
    },
    before: kept,
    after: listed,
    appends: [...content.appends, ...shared.appends],
    left: after.filter((file) => scope.placementOf(file) !== "outside"),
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
  const note = { row_group: null, column: null, cause: "unsupported" as const };
  return files
    .filter(({ all }) => !all)
    .map(({ path, problem }) => ({
      file: path,
      ...note,
      problem: problem === LOSSY ? LOSSY : "its rows could not be read for the checksum",
    }));
}
