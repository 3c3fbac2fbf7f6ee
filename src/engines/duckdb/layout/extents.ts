import { quoteIdentifier } from "../../../core/sql/quote.js";
import { parseValue } from "../../../metadata/auditor/parse-value.js";
import { compare, type Scalar } from "../../../metadata/auditor/scalar.js";
import type { Column } from "../../../metadata/layout/footers.js";
import type { Extent } from "../../../metadata/layout/picture.js";
import type { Range } from "../../../metadata/layout/range.js";
import type { Node } from "../sql/ast.js";
import type { Parser } from "../sql/parser.js";
import { columnNameOf, columnNamesIn, printExpression } from "../sql/predicate.js";
import { operandsOf } from "./filters.js";
import type { Probe } from "./probe.js";

const MOST_EXTENTS = 200;
const EVERYWHERE: Extent[] = [[{}, {}]];

/** Where rows that pass the condition can lie on two columns. What cannot be drawn narrows nothing. */
export async function extentsOf(node: Node, axes: [Column, Column], probe: Probe, parser: Parser): Promise<Extent[]> {
  if (node.class === "CONJUNCTION") {
    const parts: Extent[][] = [];
    for (const child of operandsOf(node)) parts.push(await extentsOf(child, axes, probe, parser));
    if (node.type === "CONJUNCTION_AND") return parts.reduce(intersect);
    return parts.flat().some(isEverywhere) || parts.flat().length > MOST_EXTENTS ? EVERYWHERE : parts.flat();
  }
  const operands = operandsOf(node);
  const isReversed = node.class === "COMPARISON" && !columnNameOf(operands[0]);
  const [subject, ...constants] = isReversed ? operands.reverse() : operands;
  const column = axes.find(({ name }) => name.toLowerCase() === columnNameOf(subject)?.toLowerCase());
  const isDrawable = constants.length > 0 && constants.length <= MOST_EXTENTS && node.type?.startsWith("COMPARE_");
  if (!column || !isDrawable || constants.flatMap(columnNamesIn).length > 0) return EVERYWHERE;

  const printed: string[] = [];
  for (const constant of constants) printed.push(await printExpression(constant, parser));
  const texts = await probe.spell(column.path.map(quoteIdentifier).join("."), printed);
  const values = texts.map((text) => (text === null ? undefined : parseValue(text, column.type)));
  return rangesOf(node.type ?? "", values, isReversed).map((range) => [
    column === axes[0] ? range : {},
    column === axes[1] ? range : {},
  ]);
}

export function isEverywhere(extent: Extent): boolean {
  return extent.every(({ min, max }) => min === undefined && max === undefined);
}

function rangesOf(test: string, values: (Scalar | undefined)[], isReversed: boolean): Partial<Range>[] {
  const [first, second] = values;
  if (test === "COMPARE_EQUAL" || test === "COMPARE_IN") return values.map((value) => ({ min: value, max: value }));
  if (test === "COMPARE_BETWEEN") return [{ min: first, max: second }];
  const [, side] = /^COMPARE_(LESS|GREATER)THAN/.exec(test) ?? [];
  if (!side) return [{}];
  return [(side === "LESS") === isReversed ? { min: first } : { max: first }];
}

function intersect(these: Extent[], those: Extent[]): Extent[] {
  if (these.length * those.length > MOST_EXTENTS) return these;
  return these
    .flatMap(([x, y]) => those.map(([otherX, otherY]): Extent => [narrowed(x, otherX), narrowed(y, otherY)]))
    .filter((extent) =>
      extent.every(({ min, max }) => min === undefined || max === undefined || compare(min, max) <= 0),
    );
}

function narrowed(one: Partial<Range>, other: Partial<Range>): Partial<Range> {
  const sorted = (side: keyof Range): Scalar[] =>
    [one[side], other[side]].filter((end) => end !== undefined).sort(compare);
  return { min: sorted("min").at(-1), max: sorted("max")[0] };
}
