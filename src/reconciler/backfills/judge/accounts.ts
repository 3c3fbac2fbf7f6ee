import { count, formatNumber } from "../../../core/format.js";
import type { MeasuredFile } from "../table-file.js";
import type { Account } from "./attribute.js";
import type { Lens } from "./lens.js";
import { about, type Ruling } from "./ruling.js";
import { CAPACITY } from "./span.js";

/** Says why each account does not balance. */
export function judgeAccounts(accounts: Account[], passing: number, lens: Lens, mayAppend: boolean): Ruling[] {
  const filesOf = ({ gone, rewritten, added }: Account): MeasuredFile[] => [...gone, ...rewritten, ...added];
  const gain = ({ gone, rewritten, added }: Account): number => lens.rows([...rewritten, ...added]) - lens.rows(gone);
  const isRead = (account: Account): boolean => filesOf(account).every(lens.knows);
  const isCrowded = (account: Account): boolean =>
    mayAppend && account.added.length + passing > CAPACITY && gain(account) > 0;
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
  const hint =
    mayAppend && now > old ? " An append that is compacted before prunewatch has read it looks the same." : "";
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
