import type { JSX } from "hono/jsx/jsx-runtime";
import { linkTo, RANGES, type Range, type View } from "./view.js";

export type Choices = Record<"source" | "table", string[]> & { baseline?: string[] };

interface FiltersProps {
  path: string;
  view: View;
  range: Range;
  choices: Choices;
}

export function Filters({ path, view, range, choices }: FiltersProps): JSX.Element {
  const { query, ...chosen } = view;
  const isCustom = Boolean(view.from ?? view.to);
  return (
    <form class="filters" action={path}>
      <Choice name="source" title="Source" none="All sources" values={choices.source} chosen={view.source} />
      <Choice name="table" title="Table" none="All tables" values={choices.table} chosen={view.table} />
      {choices.baseline && (
        <Choice
          name="baseline"
          title="Baseline"
          none="The version before"
          values={choices.baseline}
          chosen={view.baseline}
        />
      )}
      <label>
        Time range
        <select name="range">
          <option value="" selected={isCustom} data-custom>
            From and to…
          </option>
          {Object.entries(RANGES).map(([value, { title }]) => (
            <option value={value} selected={!isCustom && value === range}>
              {title}
            </option>
          ))}
        </select>
      </label>
      {(["from", "to"] as const).map((name) => (
        <label class="custom">
          {name === "from" ? "From" : "To"} (UTC)
          <input type="datetime-local" name={name} value={view[name]} step="any" />
        </label>
      ))}
      <button type="submit" class="custom">
        Apply
      </button>
      {Object.keys(chosen).length > 0 && <a href={linkTo(path, {})}>Reset</a>}
    </form>
  );
}

interface ChoiceProps {
  name: string;
  title: string;
  none: string;
  values: string[];
  chosen?: string;
}

export function Choice({ name, title, none, values, chosen }: ChoiceProps): JSX.Element {
  return (
    <label>
      {title}
      <select name={name}>
        <option value="">{none}</option>
        {[...new Set([...values, ...(chosen ? [chosen] : [])])].map((value) => (
          <option value={value} selected={value === chosen}>
            {value}
          </option>
        ))}
      </select>
    </label>
  );
}
