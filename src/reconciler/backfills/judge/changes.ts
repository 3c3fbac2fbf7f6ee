import type { Changes, FileChange, PartitionChange } from "../../../core/backfill.js";

import { byPartition, type MeasuredFile, totalsOf, without } from "../table-file.js";
import type { Attribution, Difference } from "./attribute.js";
import { columnChanges } from "./columns.js";
import { Lens } from "./lens.js";

/** What changed, with the appends apart. Those that the backfill compacted count as appends still. */
export function changesOf(
  difference: Difference,
  after: MeasuredFile[],
  { appended, absorbed }: Attribution,
  hasOutside: boolean,
): Changes {
  const { before, gone, rewritten, added } = difference;
  const own = without(after, appended);
  const paths = new Set(after.map(({ path }) => path));
  const listed = (change: FileChange["change"], files: MeasuredFile[]): FileChange[] =>
    files.map(({ path, bytes, all }) => ({ path, change, bytes, rows: all?.rows ?? null }));
  const files = [
    ...listed(
      "removed",
      gone.filter(({ path }) => !paths.has(path)),
    ),
    ...listed("changed", rewritten),
    ...listed("added", without(added, appended)),
    ...listed("appended", appended),
    ...listed("absorbed", absorbed),
  ];

  const [old, now, apart, compacted] = [before, own, appended, absorbed].map(byPartition);
  const partitions = [...byPartition([...before, ...after]).keys()]
    .sort(new Intl.Collator("en", { numeric: true }).compare)
    .map((partition) => {
      const [was = [], is = [], appends = [], within = []] = [old, now, apart, compacted].map((files) =>
        files?.get(partition),
      );
      const change = changeOf(was, is, appends, within);
      return {
        partition,
        change,
        before: totalsOf(was),
        after: { ...totalsOf(is), ...(change === "layout" && new Lens("all").total(is, within)) },
        appended: totalsOf([...appends, ...within]),
      };
    });

  const without_appends = new Lens("all").total(own, absorbed);
  const outside = hasOutside ? new Lens("outside").total(own, absorbed) : null;
  return {
    partitions,
    files,
    without_appends,
    outside_before: hasOutside ? new Lens("outside").total(before) : null,
    outside,
    columns: columnChanges(gone, without(own, before), [...before, ...absorbed]),
  };
}

function changeOf(
  was: MeasuredFile[],
  is: MeasuredFile[],
  appends: MeasuredFile[],
  absorbed: MeasuredFile[],
): PartitionChange["change"] {
  const [gone, written] = [without(was, is), without(is, was)];
  if (gone.length + written.length === 0) return appends.length > 0 ? "appended" : "none";
  const [one, other] = [totalsOf([...gone, ...absorbed]), totalsOf(written)];
  if (one.checksum === null || other.checksum === null) return "unknown";
  return one.checksum === other.checksum && one.rows === other.rows ? "layout" : "content";
}
