import type { Changes, Check, Declaration } from "../../../core/backfill.js";
import { count } from "../../../core/format.js";
import { type MeasuredFile, without } from "../table-file.js";
import { judgeAccounts } from "./accounts.js";
import {
  type Attribution,
  attribute,
  attributeAll,
  attributeByPartition,
  type Difference,
  differenceOf,
} from "./attribute.js";
import { changesOf } from "./changes.js";
import { respellings, spellingsOf } from "./columns.js";
import { copiesAmong, lostAmong, movedAmong, straddlersAmong } from "./false-appends.js";
import { Lens } from "./lens.js";
import { about, checkOf, type Ruling } from "./ruling.js";

export interface Files {
  before: MeasuredFile[];
  after: MeasuredFile[];
  /** Every version that was seen to come while the backfill was open. */
  arrivals: MeasuredFile[];
  /** Some partitions, or another stretch of time than the backfill's own. Such files may come and go for other reasons. */
  isExcerpt?: boolean;
}

export interface Judgement {
  checks: Check[];
  changes: Changes;
  /** The files that the failed checks are about. */
  faulty: MeasuredFile[];
  /** The new files that were taken for appends, and those that are known to be none. */
  appends: MeasuredFile[];
  impostors: MeasuredFile[];
}

/** Says what a backfill changed, and whether it kept to what it declared. It does no I/O. */
export function judgeContent(
  files: Files,
  { where, expect_unchanged, no_appends }: Pick<Declaration, "where" | "expect_unchanged" | "no_appends">,
): Judgement {
  const { before, after, arrivals, isExcerpt } = files;
  const difference = differenceOf(before, after, arrivals);
  const lens = expect_unchanged ? new Lens("all") : where === null ? undefined : new Lens("outside");
  const guessed = (): Attribution => (lens ? attribute(difference, lens) : attributeByPartition(difference));
  const first = no_appends ? attributeAll(difference, lens) : guessed();
  const { rulings, unmasked } =
    lens && !no_appends ? judgeAppends(difference, after, first, lens) : { rulings: [], unmasked: [] };
  const attribution = { ...first, appended: without(first.appended, unmasked) };
  const { appended, absorbed, unbalanced } = attribution;
  const changes = changesOf(difference, after, attribution, lens?.part === "outside");

  const fresh = [...difference.rewritten, ...difference.added];
  const unreadable = fresh.filter(({ all }) => !all);
  const problems = [
    ...(lens ? judgeAccounts(unbalanced, difference.passing.length, lens, !no_appends) : []),
    ...rulings,
    ...(lens ? judgeColumns(difference.gone, without(fresh, appended), changes, lens) : []),
    ...about(unreadable, "incomplete", (some) => `The rows of ${some} that the table now holds could not be read.`),
    ...(isExcerpt ? [] : doubts(files, difference, attribution, no_appends ? undefined : lens)),
  ];
  const appends = [...appended, ...absorbed];
  const assured = lens && problems.length === 0 ? [assurance(before, appends, lens)] : [];
  return {
    checks: [...problems, ...assured, ...caveats(lens, changes)].map(checkOf),
    changes,
    faulty: problems.flatMap(({ result, files }) => (result === "failed" ? files : [])),
    appends,
    impostors: no_appends ? unbalanced.flatMap(({ added }) => added) : unmasked,
  };
}

function judgeAppends(
  difference: Difference,
  after: MeasuredFile[],
  attribution: Attribution,
  lens: Lens,
): { rulings: Ruling[]; unmasked: MeasuredFile[] } {
  const { appended, absorbed } = attribution;
  const isByPredicate = lens.part === "outside";
  const ofOld = copiesAmong([...appended, ...absorbed], difference.before, lens);
  // A task that was tried again may have written its output twice.
  const ofOwn = difference.gone.length > 0 ? copiesAmong(appended, without(after, appended), lens) : [];
  const copies = [...new Set([...ofOld, ...ofOwn])];
  const moved = isByPredicate ? movedAmong(difference, attribution) : [];
  const unmasked = [...copies, ...moved];
  const rulings = [
    ...about(copies, "failed", (some) => `The table now has some rows twice: ${some} repeated what other files hold.`),
    ...about(
      moved,
      "failed",
      (some) => `Rows outside --where changed: rows from inside it were moved out, into ${some}.`,
    ),
    ...about(
      isByPredicate ? without(straddlersAmong(difference, attribution), unmasked) : [],
      "incomplete",
      (some) =>
        `Rows inside --where have gone, and ${some} with rows on both sides of it may be an append or may be the backfill's.`,
    ),
  ];
  return { rulings, unmasked };
}

function judgeColumns(gone: MeasuredFile[], written: MeasuredFile[], { columns }: Changes, lens: Lens): Ruling[] {
  const renames = respellings(gone, written);
  const renamed = written.filter((file) => lens.sees(file) && spellingsOf(file).some((name) => renames.has(name)));
  if (renamed.length > 0)
    return about(
      renamed,
      "failed",
      () => `The backfill changed the letter case of ${count(renames.size, "name")} in rows that had to stay.`,
    );
  const reshaped = lens.part === "all" ? columns.filter(({ before, after }) => !before || !after) : [];
  const detail = `The backfill added or dropped ${count(reshaped.length, "column")}.`;
  return reshaped.length > 0 ? about(written, "failed", () => detail) : [];
}

/** What breaks no rule, and still cannot be called a pass. `lens` is the one by which appends were told apart. */
function doubts({ before, after }: Files, difference: Difference, attribution: Attribution, lens?: Lens): Ruling[] {
  const isEmptied = before.some(({ all }) => all?.rows !== 0) && after.every(({ all }) => all?.rows === 0);
  const isIdle = lens?.part === "all" && difference.gone.length === 0;
  return [
    ...about(
      lens && attribution.unbalanced.length === 0 ? lostAmong(difference, attribution, lens) : [],
      "incomplete",
      (some) => `The rows of ${some} that came and went meanwhile are not in the table. An append may have been lost.`,
    ),
    ...about(
      isIdle ? attribution.appended : [],
      "incomplete",
      (some) =>
        `Nothing was rewritten, so ${some} that came meanwhile may be appends, or output whose inputs were left behind.`,
    ),
    ...(isEmptied
      ? [{ result: "incomplete" as const, detail: "The table had rows, and now has none.", files: [] }]
      : []),
  ];
}

function assurance(before: MeasuredFile[], appends: MeasuredFile[], lens: Lens): Ruling {
  const what = lens.part === "all" ? "The content is unchanged" : "Nothing outside --where changed";
  const more = `, apart from ${count(new Lens("all").rows(appends), "row")} taken for appends`;
  const detail = `${what}${appends.length > 0 ? more : ""}: ${count(lens.rows(before), "row")}, with the same checksum.`;
  return { result: "passed", detail, files: [] };
}

function caveats(lens: Lens | undefined, { files }: Changes): Ruling[] {
  const details = [
    !lens && "Neither --where nor --expect-unchanged was declared, so any change of content is allowed.",
    lens?.part !== "all" && "Whether the new values are the right ones is not something that prunewatch can know.",
    files.some(({ change }) => change === "appended") &&
      "Who wrote the appends is not known: they are told from the backfill by where they lie and what they hold.",
  ];
  return details.flatMap((detail) => (detail ? { result: "not_checked", detail, files: [] } : []));
}
