import type { Check } from "../../../core/backfill.js";
import type { OpenBackfill } from "../baseline.js";
import type { Scope } from "../scope.js";
import { byPartition, type MeasuredFile, without } from "../table-file.js";
import { type Files, type Judgement, judgeContent } from "./content.js";
import { about, checkOf } from "./ruling.js";

export interface Shared extends Pick<Judgement, "checks" | "faulty" | "impostors" | "appends"> {
  /** The files that have come to these partitions since their neighbour ended. */
  written: MeasuredFile[];
}

type Groups = Map<string, MeasuredFile[]>;

/** A time in which no neighbour answered for some partitions. */
interface Stretch {
  before: MeasuredFile[];
  after: MeasuredFile[];
  /** It starts under a neighbour that was closed without checks, so a change may be either's. */
  isUnsure: boolean;
}

/** Every row of these partitions lies outside the predicate, whichever predicate they were read with. */
const asOutside = (files: MeasuredFile[]): MeasuredFile[] =>
  files.map((file) => ({ ...file, outside: file.all, rest: undefined }));

/** Judges the partitions of overlapping backfills, for the time before each began and after it was closed. */
export function judgeShared(files: Files, backfill: OpenBackfill, scope: Scope): Shared {
  const { stretches, last } = stretchesOf(files, backfill, scope);
  const declaration = { ...backfill.declaration, expect_unchanged: false };
  const shared: Shared = { checks: [], faulty: [], impostors: [], appends: [], written: [] };
  for (const stretch of [...stretches, ...last]) {
    const { before, after, isUnsure } = stretch;
    const partitions = new Set([...before, ...after].map(({ partition }) => partition));
    const arrivals = without(files.arrivals, before).filter(({ partition }) => partitions.has(partition));
    const { checks, faulty, impostors, appends } = judgeContent(
      { before: asOutside(before), after: asOutside(after), arrivals: asOutside(arrivals), isExcerpt: true },
      declaration,
    );
    if (isUnsure) {
      const detail =
        "Rows outside --where changed, in partitions of an overlapping backfill that was closed without checks. Either may have changed them.";
      shared.checks.push(...about(faulty, "incomplete", () => detail).map(checkOf));
    } else {
      shared.checks.push(...checks.filter(({ result }) => result === "failed"));
      shared.faulty = shared.faulty.concat(faulty);
      shared.impostors = shared.impostors.concat(impostors);
      if (last.includes(stretch)) shared.written = shared.written.concat(without(after, before));
    }
    shared.checks.push(...checks.filter(({ result }) => result === "incomplete"));
    shared.appends = shared.appends.concat(appends);
  }
  return shared;
}

function stretchesOf(
  files: Files,
  { neighbours }: OpenBackfill,
  scope: Scope,
): { stretches: Stretch[]; last: Stretch[] } {
  const stretches: Stretch[] = [];
  // By partition: its files when they were last answered for. A neighbour that is still open has it as null.
  const held = new Map<string, { files: MeasuredFile[]; isUnsure: boolean } | null>();
  const [before, after] = [files.before, files.after].map(byPartition) as [Groups, Groups];
  const heldIn = (partition: string) =>
    held.has(partition) ? held.get(partition) : { files: before.get(partition) ?? [], isUnsure: false };
  const until = (partitions: string[], end: Groups): Stretch[] =>
    [false, true].map((isUnsure) => {
      const some = partitions.filter((partition) => heldIn(partition)?.isUnsure === isUnsure);
      return {
        before: some.flatMap((partition) => heldIn(partition)?.files ?? []),
        after: some.flatMap((partition) => end.get(partition) ?? []),
        isUnsure,
      };
    });

  for (const { id, found, left, isOpen } of neighbours) {
    const [start, end] = [found ?? [], left ?? []].map(byPartition) as [Groups, Groups];
    const own = new Set([...start.keys(), ...end.keys()]);
    const partitions = [...new Set([...before.keys(), ...after.keys(), ...held.keys(), ...own])].filter(
      (partition) => scope.sharedWith({ partition })?.includes(id) ?? own.has(partition),
    );
    if (found) stretches.push(...until(partitions, start));
    for (const partition of partitions) {
      const known = left ? end : found ? start : before;
      held.set(partition, isOpen ? null : { files: known.get(partition) ?? [], isUnsure: !left });
    }
  }
  return { stretches, last: until([...held.keys()], after) };
}

export function noteOnShared(ids: string[]): Check[] {
  return [...new Set(ids)].map((id) => ({
    name: "table",
    result: "not_checked",
    detail: `The partitions of backfill ${id} are left to its own checks for the time that it was open. They count in the table's totals, and in no other figure.`,
    places: [],
  }));
}
