import type { Child } from "hono/jsx";
import type { JSX } from "hono/jsx/jsx-runtime";
import { formatAmount } from "../panels/format-unit.js";
import { type Column, isNumeric } from "../panels/panel.js";
import type { Row } from "../read-panel.js";
import { Badge, Time } from "./parts.js";
import { linkTo, type View } from "./view.js";

/** On a phone each row becomes a block, and its cells take their titles from `data-title`. */
export function Table({ columns, rows, view = {} }: { columns: Column[]; rows: Row[]; view?: View }): JSX.Element {
  const classOf = ({ unit }: Column): string => (isNumeric(unit) ? "number" : unit);
  return (
    <div class="scroller">
      <table>
        <thead>
          <tr>
            {columns.map((column) => (
              <th scope="col" class={classOf(column)}>
                {column.title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr>
              {columns.map((column) => (
                <td class={`${classOf(column)}${isLong(row[column.name]) ? " long" : ""}`} data-title={column.title}>
                  {cellOf(column, row, view)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

const isLong = (value: unknown): boolean => typeof value === "string" && value.length > 28;

export function cellOf({ name, unit, link }: Column, row: Row, view: View = {}): Child {
  const value = row[name] ?? null;
  if (value === null) return <span class="unknown">–</span>;
  if (link) {
    const href = linkTo(link.path + encodeURIComponent(String(row[link.key])), { ...view, query: undefined });
    return <a href={href}>{typeof value === "number" ? `#${value}` : String(value)}</a>;
  }
  if (unit === "state") return <Badge state={String(value)} />;
  if (unit === "time") return <Time at={value as Date} />;
  if (unit === "change") return <strong>{formatAmount(Number(value), unit)}</strong>;
  return isNumeric(unit) ? formatAmount(Number(value), unit) : String(value);
}
