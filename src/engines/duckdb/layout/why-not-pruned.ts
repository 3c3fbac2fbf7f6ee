import { count, percent } from "../../../core/format.js";
import type { FilterReport, WhyNotPruned } from "../../../core/layout.js";
import type { Column, Footers } from "../../../metadata/layout/footers.js";
import { overlapOf } from "../../../metadata/layout/overlap.js";
import { partitionsAmong } from "../../../metadata/layout/summary.js";
import { argumentsOf, calledName, descendants, type Node } from "../sql/ast.js";
import { columnNamesIn } from "../sql/predicate.js";
import { CASELESS_PATTERNS, type Filter, OTHER_PATTERNS, wrappedColumnsIn } from "./filters.js";
import type { Trace } from "./probe.js";

/** A filter that reads at most this many times the groups that its rows would fill has pruned well. */
const SLACK = 1.25;
/** A column whose lookups read less than this share of the groups has bounds that are worth using. */
const CLUSTERED = 0.5;
/** Ranges that only touch at their ends stay below this depth. */
const OVERLAPPING = 1.5;

type Reasons = FilterReport["why_not_pruned"];

const because = (reason: WhyNotPruned, detail: string): Reasons => [{ reason, detail }];

/** `matches` has the rows of each group that pass the filter. With no reason, it skipped about all that it could. */
export function whyNotPruned({ node }: Filter, trace: Trace, matches: number[], footers: Footers): Reasons {
  const { groups, rows } = footers;
  const { read, pushed } = trace;
  const passing = matches.reduce((total, rows) => total + rows, 0);
  const needed = Math.ceil((passing / (rows || 1)) * groups.length);
  const skippedNone = read.size === groups.length;
  if ([...read].every((group) => matches[group]) && read.size <= SLACK * needed + 1) {
    return skippedNone && passing > rows / 2
      ? because("unselective", `${percent(passing, rows)} of the rows pass.`)
      : [];
  }
  if (skippedNone && startsWithWildcard(node)) {
    return because("form", "The pattern starts with a wildcard, so no bounds can rule it out.");
  }

  const names = columnNamesIn(node);
  const wrapped = skippedNone ? wrappedIn(node, pushed) : [];
  const expressions = wrapped.flatMap((name) =>
    because("expression", `An expression or a cast is around ${name}. Compare the bare column, in its own type.`),
  );
  const calls = (pattern: RegExp): boolean => descendants(node).some((part) => pattern.test(calledName(part)));
  if (skippedNone && calls(CASELESS_PATTERNS)) {
    return [...expressions, ...because("form", "The pattern ignores case, so DuckDB rules out no group. Try LIKE.")];
  }
  // NULLs lie outside every range, so they can be scattered through a column that is sorted.
  const holding = matches.filter(Boolean).length;
  if (names.length === 1 && wrapped.length === 0 && testsForNull(node) && holding > SLACK * needed) {
    const spread = `the rows that pass lie in ${count(holding, "group")}, and would fill ${count(needed, "group")}`;
    return because("overlap", `The NULLs of ${names[0]} are scattered among its values: ${spread}.`);
  }

  const reasons = [
    ...expressions,
    ...names.flatMap((name) => footers.columnsNamed(name)).flatMap((column) => flawsOf(column, trace, needed, footers)),
  ];
  if (!skippedNone || wrapped.length > 0 || (reasons.length > 0 && names.length === 1)) return reasons;
  const single = calls(OTHER_PATTERNS) ? "The pattern gives no range" : "It admits a value within every group's bounds";
  const form = names.length > 1 ? "It tests several columns at once" : single;
  return [...reasons, ...because("form", `${form}, so DuckDB rules out no group.`)];
}

function testsForNull(node: Node): boolean {
  const isNull = (operand: Node | undefined): boolean => operand?.literal?.kind === "NULL_LITERAL";
  return descendants(node).some(
    ({ type = "", left, right }) =>
      /^OPERATOR_IS_(NOT_)?NULL$/.test(type) || (type.endsWith("DISTINCT_FROM") && [left, right].some(isNull)),
  );
}

function startsWithWildcard(node: Node): boolean {
  return calledName(node).includes("~~") && /^[%_]/.test(argumentsOf(node)[1]?.literal?.text ?? "");
}

/** DuckDB undoes some expressions, such as a cast to DATE, and adds casts of its own. */
function wrappedIn(node: Node, pushed: string): string[] {
  const has = (text: string): boolean => pushed.toLowerCase().includes(text.toLowerCase());
  const written = wrappedColumnsIn(node);
  const isPushedBare = (name: string): boolean => ["=", "<", ">", "IN"].some((test) => has(`(${name} ${test}`));
  return columnNamesIn(node).filter(
    (name) => has(`CAST(${name} AS `) || (written.includes(name) && !isPushedBare(name)),
  );
}

function flawsOf(column: Column, { read }: Trace, needed: number, { groups, files }: Footers): Reasons {
  const blind = [...read].filter((group) => column.ranges[group] === "unknown").length;
  const missing =
    blind > 0 ? because("missing_statistics", `${column.name} has no usable bounds in ${count(blind, "group")}.`) : [];
  const { depth, bounded, widened } = overlapOf(column);
  const wentUnused = read.size === groups.length && depth < CLUSTERED * bounded;
  if (read.size - blind <= needed || wentUnused || (depth < OVERLAPPING && widened.length === 0)) return missing;
  const partitions = partitionsAmong(files);
  const detail = [
    `The ranges of ${column.name} overlap${partitions > 1 && depth <= SLACK * partitions ? " across partitions" : ""}.`,
    `A point lookup reads ${percent(depth, groups.length)} of the groups, and the rows that pass would fill ${count(needed, "group")}.`,
    ...(widened.length > 0 ? [`Outliers or late rows widen ${count(widened.length, "group")}.`] : []),
  ];
  return [...missing, ...because("overlap", detail.join(" "))];
}
