import type { JSX } from "hono/jsx/jsx-runtime";
import type { Finding, RowGroupRange, ValueRange } from "../../core/finding.js";
import { count, formatNumber } from "../../core/format.js";
import type { Claims } from "../../core/incident.js";
import { scaleOf } from "./range-scale.js";

const COLUMNS_DRAWN = 5;
const FINDINGS_SHOWN = 5;
const GROUPS_DRAWN = 40;
/** In a longer file, the sound groups that are drawn on each side of a flawed one. */
const NEIGHBOURS = 3;

/** One flawed file: its false claims, and each row group's claimed range against its true one. */
export function FileClaims({ path, findings, ranges }: Claims): JSX.Element {
  // The ranges are the footer's, and say nothing of what a table's log or a folder's name claims.
  const isInFooter = (column: string): boolean =>
    findings.some((each) => each.column === column && each.row_group !== null);
  const columns = [...new Set(ranges?.map(({ column }) => column))].filter(isInFooter).slice(0, COLUMNS_DRAWN);
  return (
    <article class="file">
      <h3>
        <code>{path}</code>
      </h3>
      {findings.slice(0, FINDINGS_SHOWN).map((finding) => (
        <FalseClaim {...finding} />
      ))}
      {findings.length > FINDINGS_SHOWN && (
        <p class="note">And {findings.length - FINDINGS_SHOWN} more in this file.</p>
      )}
      {ranges === null && <p class="note">The ranges of its row groups are being read. Reload in a moment.</p>}
      {columns.map((column) => (
        <RangeChart
          column={column}
          ranges={ranges?.filter((range) => range.column === column) ?? []}
          findings={findings.filter((finding) => finding.column === column)}
        />
      ))}
    </article>
  );
}

function FalseClaim({ row_group, column, field, message, claimed, actual, row, created_by }: Finding): JSX.Element {
  const facts = {
    Where:
      [row_group !== null && `row group ${row_group}`, column && `column ${column}`].filter(Boolean).join(", ") ||
      "the file",
    [`Claimed ${field}`]: claimed,
    [row === null ? "True value" : `True value, in row ${formatNumber(row)}`]: actual,
    Writer: created_by ?? "not recorded",
  };
  return (
    <div class="claim">
      <strong>{message}</strong>
      <dl>
        {Object.entries(facts).map(([title, value]) => (
          <div>
            <dt>{title}</dt>
            <dd>{value}</dd>
          </div>
        ))}
      </dl>
    </div>
  );
}

function RangeChart(props: { column: string; ranges: RowGroupRange[]; findings: Finding[] }): JSX.Element {
  const { column, ranges, findings } = props;
  const flawed = findings.map(({ row_group }) => row_group ?? Number.NaN);
  const isNear = ({ row_group }: RowGroupRange): boolean =>
    flawed.some((group) => Math.abs(group - row_group) <= NEIGHBOURS);
  const drawn = (ranges.length > GROUPS_DRAWN && ranges.some(isNear) ? ranges.filter(isNear) : ranges).slice(
    0,
    GROUPS_DRAWN,
  );
  const values = drawn.flatMap(({ claimed, actual }) =>
    [claimed.min, claimed.max, actual.min, actual.max].filter((value) => value !== null),
  );
  const scale = scaleOf(values);
  const Span = ({ kind, min, max }: { kind: string } & ValueRange): JSX.Element | null => {
    if (min === null && max === null) return null;
    const [start = 0, end = 1] = [min === null ? 0 : scale(min), max === null ? 1 : scale(max)].sort((a, b) => a - b);
    return <i class={kind} style={{ left: `${100 * start}%`, width: `${100 * (end - start)}%` }} />;
  };
  return (
    <figure class="ranges">
      <figcaption>
        <span>
          Column <code>{column}</code>
          {drawn.length < ranges.length && `, ${drawn.length} of ${count(ranges.length, "row group")}`}
        </span>
        <span class="legend">
          <span class="claimed">claimed range</span>
          <span class="actual">true range</span>
          <span class="outside">outside the claim</span>
        </span>
      </figcaption>
      <table>
        <thead>
          <tr>
            <th scope="col">Group</th>
            <td />
            <th scope="col">Claimed</th>
            <th scope="col">True</th>
          </tr>
        </thead>
        <tbody>
          {drawn.map(({ row_group, claimed, actual }) => {
            const kinds = findings.filter((finding) => finding.row_group === row_group).map(({ kind }) => kind);
            return (
              <tr class={kinds.length > 0 ? "false" : undefined}>
                <th scope="row">{row_group}</th>
                <td class="plot">
                  <div>
                    <Span kind="claimed" {...claimed} />
                    <Span kind="actual" {...actual} />
                    {kinds.includes("min") && <Span kind="outside below" min={actual.min} max={claimed.min} />}
                    {kinds.includes("max") && <Span kind="outside" min={claimed.max} max={actual.max} />}
                  </div>
                </td>
                <td>{spell(claimed)}</td>
                <td>{spell(actual)}</td>
              </tr>
            );
          })}
        </tbody>
      </table>
    </figure>
  );
}

const spell = ({ min, max }: ValueRange): string =>
  min === null && max === null ? "none" : `${min ?? "any"} to ${max ?? "any"}`;
