import { CUTS } from "../sql/choices.js";
import { keywordAt, type Level, levelsOf } from "../sql/outline.js";
import { rewriteSums, type Sums } from "../sql/settle.js";
import type { Step } from "./plan.js";

export const SUMS: Sums = { names: /^(sum|avg)$/, exact: (value) => `CAST(${value} AS decimal(38, 12))` };

const ONE_ANSWER =
  /^(count|count_if|min|max|sum|avg|bool_and|bool_or|every|bitwise_\w+_agg|checksum|rank|dense_rank|percent_rank|cume_dist)$/;
const PICKS = /Limit|TopN|RowNumber|Sample|PatternRecognition/;
const RANDOM = /\b(rand|random|uuid|shuffle)"?\(/;

interface Aggregate {
  name: string;
  isFloat: boolean;
}

function aggregatesIn(plan: Step[]): Aggregate[] {
  return plan
    .filter(({ name }) => /^(Aggregate|Window)/.test(name))
    .flatMap(({ details, outputs }) =>
      details.flatMap((line) => {
        const [, symbol, name] = /^(\S+) := "?([\w$]+)"?\(/.exec(line) ?? [];
        const type = outputs.find((output) => (output.symbol ?? output.name) === symbol)?.type ?? "";
        return name ? { name, isFloat: /^(double|real)$/.test(type) } : [];
      }),
    );
}

export function sumsFloats(plan: Step[]): boolean {
  return aggregatesIn(plan).some(({ name, isFloat }) => isFloat && SUMS.names.test(name));
}

/** The query without what can be settled. Whatever freedom is left in the plan of this comes from a view. */
export function withoutOwnFreedom(original: Level): Level {
  const query = rewriteSums(original, SUMS);
  for (const level of levelsOf(query)) {
    const isCut = (at: number): boolean =>
      CUTS.includes(keywordAt(level, at)) && /^(\d+|all|first|next)$/i.test(level[at + 1]?.text ?? "");
    const start = level.findIndex((_, at) => isCut(at));
    if (start >= 0) level.splice(start);
  }
  return query;
}

export function freedomLeftIn(plan: Step[]): string | undefined {
  const lines = plan.flatMap(({ descriptor, details }) => [...Object.values(descriptor), ...details]);
  const varying =
    aggregatesIn(plan).find(({ name }) => !ONE_ANSWER.test(name))?.name ?? RANDOM.exec(lines.join("\n"))?.[1];
  if (varying) return `calls ${varying}(), whose result can vary from run to run`;
  const picks = ({ name, details }: Step): boolean =>
    PICKS.test(name) || details.some((line) => /\) ROWS (?!UNBOUNDED_PRECEDING UNBOUNDED_FOLLOWING)/.test(line));
  if (plan.some(picks)) return "samples or picks among rows in a way that cannot be settled";
  return sumsFloats(plan) ? "reads a view that sums floats" : undefined;
}
