import { byPartition, type MeasuredFile, without } from "../table-file.js";
import type { Attribution, Difference } from "./attribute.js";
import { Lens } from "./lens.js";
import { CAPACITY } from "./span.js";

const ALL = new Lens("all");
const OUTSIDE = new Lens("outside");
const REST = new Lens("rest");

/** Appends that hold just the rows of some other files, as when a compaction leaves its inputs behind. */
export function copiesAmong(appends: MeasuredFile[], before: MeasuredFile[], lens: Lens): MeasuredFile[] {
  const olds = before.filter((file) => lens.knows(file) && lens.sees(file));
  const news = appends.filter(lens.knows);
  const checksums = new Set(olds.map(lens.checksum));
  const oldByPartition = byPartition(olds);
  const copies = [
    ...news.filter((file) => checksums.has(lens.checksum(file))),
    ...[...byPartition(news)].flatMap(([partition, files]) =>
      copiesOf(oldByPartition.get(partition) ?? [], files, lens),
    ),
    ...(oldByPartition.size > 1 || byPartition([...olds, ...news]).size > 1 ? copiesOf(olds, news, lens) : []),
  ];
  return [...new Set(copies)];
}

function copiesOf(olds: MeasuredFile[], news: MeasuredFile[], lens: Lens): MeasuredFile[] {
  if (olds.length === 0 || news.length === 0) return [];
  if (lens.same(olds, news)) return news;
  if (news.length >= CAPACITY) return [];
  // Of too many, the newest are the likeliest to have been compacted.
  const newest = olds.toSorted((a, b) => (a.written_at < b.written_at ? 1 : -1)).slice(0, CAPACITY - news.length);
  const span = lens.span(newest);
  return news.flatMap((file) => {
    if (span.add(file)) return [];
    const members = [file, ...(span.find(lens.parity([file])) ?? [])];
    const copies = without(members, newest);
    return lens.same(without(members, copies), copies) ? copies : [];
  });
}

/** Appends that hold rows which the backfill removed, changed in nothing but the predicate's columns. */
export function movedAmong(
  { gone, rewritten, added }: Difference,
  { appended, absorbed }: Attribution,
): MeasuredFile[] {
  // A file that lay wholly outside was read without the predicate. Its rows are accounted for, in files like it.
  const hasInside = (file: MeasuredFile): boolean => file.all?.rows !== file.outside?.rows;
  const partitions = byPartition([...gone, ...rewritten, ...added].filter(hasInside));
  const isConcerned = ({ partition }: MeasuredFile): boolean => partitions.has(partition);
  const old = [...gone, ...absorbed].filter(isConcerned);
  const own = [...rewritten, ...without(added, appended)].filter(isConcerned);
  const moved = REST.span(appended).find(REST.parity([...old, ...own])) ?? [];
  return REST.same(old, [...own, ...moved]) ? moved : [];
}

/**
 * Appends with rows on both sides of the predicate, where the old files had kept to one side and more rows inside have
 * gone than the backfill wrote. They may as well be its own output, spilling over the edge: nothing tells which.
 */
export function straddlersAmong({ gone, rewritten, added }: Difference, { appended }: Attribution): MeasuredFile[] {
  const inside = (files: MeasuredFile[]): number => ALL.rows(files) - OUTSIDE.rows(files);
  const written = inside([...rewritten, ...without(added, appended)]);
  const isShort = written < inside(gone) && OUTSIDE.rows(gone) === 0;
  return isShort ? appended.filter((file) => inside([file]) > 0) : [];
}

/** Files that came and went, and whose rows are not known to be in the table. */
export function lostAmong(
  { gone, rewritten, added, passing }: Difference,
  { absorbed }: Attribution,
  lens: Lens,
): MeasuredFile[] {
  const kept = new Set([...gone, ...rewritten, ...added].map(lens.checksum));
  const unexplained = without(passing, absorbed).filter((file) => lens.sees(file) && !kept.has(lens.checksum(file)));
  if (unexplained.length === 0) return [];
  const span = lens.span([gone, [...rewritten, ...added], absorbed].flatMap((files) => lens.condense(files)));
  const explained = new Set<MeasuredFile>();
  for (const file of unexplained) {
    if (span.add(file)) continue;
    const members = [file, ...(span.find(lens.parity([file])) ?? [])];
    // Passing files that add up only to each other have left nothing behind.
    if (without(members, unexplained).length > 0) for (const member of members) explained.add(member);
  }
  return unexplained.filter((file) => !explained.has(file));
}
