import type { Changes, Check, Declaration } from "../../../core/backfill.js";
import { count, formatNumber } from "../../../core/format.js";
import { type MeasuredFile, without } from "../table-file.js";
import {
  type Account,
  type Attribution,
  attribute,
  attributeByPartition,
  type Difference,
  differenceOf,
} from "./attribute.js";
import { changesOf } from "./changes.js";
import { copiesAmong, lostAmong, movedAmong, straddlersAmong } from "./false-appends.js";
import { Lens } from "./lens.js";
import { CAPACITY } from "./span.js";

export interface Files {
  before: MeasuredFile[];
  after: MeasuredFile[];
  /** Every version that was seen to come while the backfill was open. */
  arrivals: MeasuredFile[];
}

function check(result: Check["result"], detail: string, files: MeasuredFile[] = []): Check {
  const paths = new Set(files.map(({ path }) => path));
  return { name: "content", result, detail, places: [...paths].map((path) => ({ path })) };
}

const about = (files: MeasuredFile[], result: Check["result"], detail: (some: string) => string): Check[] =>
  files.length > 0 ? [check(result, detail(count(files.length, "file")), files)] : [];

/** Says what a backfill changed, and whether it kept to what it declared. It does no I/O. */
export function judgeContent(
  { before, after, arrivals }: Files,
  { where, expect_unchanged }: Pick<Declaration, "where" | "expect_unchanged">,
): { checks: Check[]; changes: Changes } {
  const difference = differenceOf(before, after, arrivals);
  const lens = expect_unchanged ? new Lens("all") : where === null ? undefined : new Lens("outside");
  const attribution = lens ? attribute(difference, lens) : attributeByPartition(difference);
  const { checks: impostors, files: unmasked } = lens
    ? judgeAppends(difference, attribution, lens)
    : { checks: [], files: [] };
  const changes = changesOf(
    difference,
    after,
    { ...attribution, appended: without(attribution.appended, unmasked) },
    lens?.part === "outside",
  );

  const unreadable = [...difference.rewritten, ...difference.added].filter(({ all }) => !all);
  const isEmptied = before.some(({ all }) => all?.rows !== 0) && after.every(({ all }) => all?.rows === 0);
  const reshaped = expect_unchanged ? changes.columns.filter((column) => !column.before || !column.after) : [];
  const problems = [
    ...(lens ? judgeAccounts(attribution.unbalanced, difference.passing.length, lens) : []),
    ...impostors,
    ...(reshaped.length > 0
      ? [check("failed", `The backfill added or dropped ${count(reshaped.length, "column")}.`)]
      : []),
    ...about(unreadable, "incomplete", (some) => `The rows of ${some} that the table now holds could not be read.`),
    ...(isEmptied ? [check("incomplete", "The table had rows, and now has none.")] : []),
  ];
  return {
    checks: [...problems, ...(problems.length === 0 ? assurance(before, lens) : []), ...caveats(lens, changes)],
    changes,
  };
}

function judgeAccounts(accounts: Account[], passing: number, lens: Lens): Check[] {
  const filesOf = ({ gone, rewritten, added }: Account): MeasuredFile[] => [...gone, ...rewritten, ...added];
  const gain = ({ gone, rewritten, added }: Account): number => lens.rows([...rewritten, ...added]) - lens.rows(gone);
  const isRead = (account: Account): boolean => filesOf(account).every(lens.knows);
  const isCrowded = (account: Account): boolean => account.added.length + passing > CAPACITY && gain(account) > 0;
  const unread = accounts.filter((account) => !isRead(account));
  const crowded = accounts.filter(isRead).filter(isCrowded);
  const changed = accounts.filter((account) => isRead(account) && !isCrowded(account));

  const old = lens.rows(changed.flatMap(({ gone }) => gone));
  const now = old + changed.reduce((sum, account) => sum + gain(account), 0);
  const what =
    lens.part === "all" ? "The content changed, though it was declared unchanged" : "Rows outside --where changed";
  const how =
    now === old
      ? `${count(old, "row")} became as many, with other values`
      : `${count(old, "row")} became ${formatNumber(now)}`;
  const hint = now > old ? " An append that is compacted before prunewatch has read it looks the same." : "";
  return [
    ...about(changed.flatMap(filesOf), "failed", () => `${what}: ${how}.${hint}`),
    ...about(
      unread.flatMap(filesOf).filter((file) => !lens.knows(file)),
      "incomplete",
      (some) => `The content cannot be compared, since ${some} could not be read.`,
    ),
    ...about(
      crowded.flatMap(filesOf),
      "incomplete",
      () => "There are more rows than before, and too many new files to tell the appends among them.",
    ),
  ];
}

function judgeAppends(
  difference: Difference,
  attribution: Attribution,
  lens: Lens,
): { checks: Check[]; files: MeasuredFile[] } {
  const isByPredicate = lens.part === "outside";
  const copies = copiesAmong([...attribution.appended, ...attribution.absorbed], difference.before, lens);
  const moved = isByPredicate ? movedAmong(difference, attribution) : [];
  const { files, isOnlyOutput } = isByPredicate
    ? straddlersAmong(difference, attribution)
    : { files: [], isOnlyOutput: false };
  const straddlers = without(files, [...copies, ...moved]);
  const lost = attribution.unbalanced.length === 0 ? lostAmong(difference, attribution, lens) : [];
  const checks = [
    ...about(copies, "failed", (some) => `The table now has some rows twice: ${some} repeated what older files hold.`),
    ...about(
      moved,
      "failed",
      (some) => `Rows outside --where changed: rows from inside it were moved out, into ${some}.`,
    ),
    ...(isOnlyOutput
      ? about(
          straddlers,
          "failed",
          (some) =>
            `Rows outside --where changed: the rows inside it were replaced by ${some} with rows outside it too.`,
        )
      : about(
          straddlers,
          "incomplete",
          (some) =>
            `Rows inside --where have gone, and ${some} with rows on both sides of it may be an append or may be the backfill's.`,
        )),
    ...about(
      lost,
      "incomplete",
      (some) => `The rows of ${some} that came and went meanwhile are not in the table. An append may have been lost.`,
    ),
  ];
  return { checks, files: [...copies, ...moved, ...straddlers] };
}

function assurance(before: MeasuredFile[], lens: Lens | undefined): Check[] {
  if (!lens) return [];
  const rows = count(lens.rows(before), "row");
  return [
    check(
      "passed",
      lens.part === "all"
        ? `The content is unchanged: ${rows}, with the same checksum.`
        : `Nothing outside --where changed: ${rows}, with the same checksum.`,
    ),
  ];
}

function caveats(lens: Lens | undefined, { files }: Changes): Check[] {
  const details = [
    !lens && "Neither --where nor --expect-unchanged was declared, so any change of content is allowed.",
    lens?.part !== "all" && "Whether the new values are the right ones is not something that prunewatch can know.",
    files.some(({ change }) => change === "appended") &&
      "Who wrote the appends is not known: they are told from the backfill by where they lie and what they hold.",
  ];
  return details.flatMap((detail) => (detail ? check("not_checked", detail) : []));
}
