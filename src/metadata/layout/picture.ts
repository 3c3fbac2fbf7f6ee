import { UsageError } from "../../core/errors.js";
import type { Axis, Box, Picture, Region } from "../../core/layout.js";
import { formatRange, formatValue } from "../auditor/format-value.js";
import { compare, type Scalar, type ValueType } from "../auditor/scalar.js";
import type { Column, Footers } from "./footers.js";
import { rankOf } from "./overlap.js";
import type { Range } from "./range.js";

const MOST_BOXES = 2000;
/** The range of a JavaScript date. */
const LAST_MILLISECOND = 8.64e15;

/** Bounds on each of two columns. One that is absent is open. */
export type Extent = [Partial<Range>, Partial<Range>];

type Marks = Pick<Box, "fate" | "matches">;

/** An axis that is not named takes a column of the predicate, or else the first that has bounds. */
export function chooseAxes(
  footers: Footers,
  { x, y }: { x?: string; y?: string },
  filtered: string[],
): [Column, Column] | undefined {
  const named = (name: string): Column => {
    const [column] = footers.columnsNamed(name).sort((a, b) => b.bytes - a.bytes);
    if (!column) throw new UsageError(`The table's files have no column ${name}.`);
    return column;
  };
  const spare = [...filtered.flatMap((name) => footers.columnsNamed(name)), ...footers.columns].filter(({ ranges }) =>
    ranges.some((range) => typeof range === "object"),
  );
  const across = x ? named(x) : (spare.find(({ name }) => name !== y) ?? spare[0]);
  const up = y ? named(y) : (spare.find(({ name }) => name !== across?.name) ?? across);
  return across && up && [across, up];
}

/** `marks` go by row group. Of too many groups, those that were wrongly skipped and an even sample are kept. */
export function pictureOf(footers: Footers, [x, y]: [Column, Column], extents: Extent[], marks: Marks[]): Picture {
  const bounded = footers.groups.flatMap((group, index) => {
    const [xRange, yRange] = [x.ranges[index], y.ranges[index]];
    return typeof xRange === "object" && typeof yRange === "object" ? { group, xRange, yRange, ...marks[index] } : [];
  });
  const faults = new Set(bounded.filter(({ fate }) => fate === "skipped_with_matches").slice(0, MOST_BOXES));
  const stride = Math.ceil(bounded.length / MOST_BOXES);
  const drawn = bounded.filter((entry, index) => index % stride === 0 || faults.has(entry));
  const across = scaleOf(x, [...drawn.map(({ xRange }) => xRange), ...extents.map(([range]) => range)]);
  const up = scaleOf(y, [...drawn.map(({ yRange }) => yRange), ...extents.map(([, range]) => range)]);
  return {
    x: across.axis,
    y: up.axis,
    boxes: drawn.map(({ group: { file, row_group, rows }, xRange, yRange, fate, matches }) => ({
      ...{ file, row_group, rows, fate, matches },
      x: [across.place(xRange.min), across.place(xRange.max)],
      y: [up.place(yRange.min), up.place(yRange.max)],
      x_range: formatRange(xRange.min, xRange.max, x.type),
      y_range: formatRange(yRange.min, yRange.max, y.type),
    })),
    without_bounds: footers.groups.length - bounded.length,
    left_out: bounded.length - drawn.length,
    regions: extents.map(([xRange, yRange]) => ({ x: sidesOf(xRange, across), y: sidesOf(yRange, up) })),
  };
}

interface Scale {
  axis: Axis;
  place(value: Scalar): number;
}

function sidesOf({ min, max }: Partial<Range>, { place }: Scale): Region["x"] {
  return [min === undefined ? null : place(min), max === undefined ? null : place(max)];
}

/** Values that have no distance, or one that no chart could show, are spaced evenly in their order. */
function scaleOf({ name, type }: Column, ranges: Partial<Range>[]): Scale {
  const values = ranges.flatMap(({ min, max }) => [min, max]).filter((value) => value !== undefined);
  const scale = type.name === "date" || type.name === "timestamp" ? "time" : "number";
  const place = (value: Scalar): number => Number(value) * unitOf(type);
  const limit = scale === "time" ? LAST_MILLISECOND : Number.MAX_SAFE_INTEGER;
  if (values.every((value) => Math.abs(place(value)) <= limit)) return { axis: { name, scale }, place };
  const sorted = values.sort(compare).filter((value, at, all) => at === 0 || compare(all[at - 1] as Scalar, value));
  const labels = sorted.map((value) => formatValue(value, type));
  return { axis: { name, scale: "rank", labels }, place: (value) => rankOf(sorted, value, "first") };
}

function unitOf(type: ValueType): number {
  switch (type.name) {
    case "integer":
    case "float":
      return 1;
    case "decimal":
      return 10 ** -type.scale;
    case "date":
      return 86_400_000;
    case "timestamp":
      return 10 ** (3 - type.fractionDigits);
    default:
      return Number.NaN;
  }
}
