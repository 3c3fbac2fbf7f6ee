import type { Child } from "hono/jsx";
import type { JSX } from "hono/jsx/jsx-runtime";
import { ROW_LIMIT } from "../panels/common.js";
import { formatAmount } from "../panels/format-unit.js";
import type { Column, Panel, Unit } from "../panels/panel.js";
import { toneOf } from "../panels/tones.js";
import type { Row } from "../read-panel.js";
import { Badge, Card, Empty } from "./parts.js";
import { cellOf, Table } from "./table.js";
import type { Timeline } from "./timeline-data.js";
import { linkTo, type View } from "./view.js";

interface PanelProps {
  panel: Panel;
  rows: Row[];
  /** With its range spelt out, so that the download has the same rows. */
  view: View;
  range: View["range"];
  axis: Pick<Timeline, "from" | "to" | "bucketMs" | "marks">;
}

export function PanelCard(props: PanelProps): JSX.Element {
  const { panel, rows, view, range } = props;
  const { id, title, description, width } = panel;
  const download = rows.length > 0 && (
    <a class="download" href={linkTo(`/panels/${id}.csv`, { range, ...view })} aria-label={`Download ${title} as CSV`}>
      CSV
    </a>
  );
  return (
    <Card id={id} title={title} description={description} width={width} action={download}>
      {rows.length > 0 ? bodyOf(props) : <Empty>{panel.empty}</Empty>}
    </Card>
  );
}

function bodyOf({ panel: { display, title }, rows, view, axis }: PanelProps): Child {
  switch (display.kind) {
    case "stats":
      return <Stats columns={display.columns} row={rows[0] ?? {}} />;
    case "bars":
      return <Bars unit={display.unit} rows={rows} />;
    case "table":
      return (
        <>
          <Table columns={display.columns} rows={rows} view={view} />
          {rows.length === ROW_LIMIT && <p class="note">These are the first {ROW_LIMIT} rows. Filter to see others.</p>}
        </>
      );
    case "timeline": {
      const points = rows.map(({ time, series, value }) => ({
        time: Number(time),
        series: String(series),
        value: Number(value),
      }));
      const timeline: Timeline = { ...axis, ...display, title, points };
      return <div class="timeline" data-timeline={JSON.stringify(timeline)} />;
    }
  }
}

export function Stats({ columns, row }: { columns: Column[]; row: Row }): JSX.Element {
  return (
    <dl class="stats">
      {columns.map((column) => (
        <div class={column.alarms && Number(row[column.name]) > 0 ? "bad" : undefined}>
          <dt>{column.title}</dt>
          <dd>{cellOf(column, row)}</dd>
        </div>
      ))}
    </dl>
  );
}

function Bars({ unit, rows }: { unit: Unit; rows: Row[] }): JSX.Element {
  const longest = Math.max(...rows.map(({ value }) => Number(value))) || 1;
  return (
    <ul class="bars">
      {rows.map(({ label, value, state }) => (
        <li class={toneOf(String(state))}>
          <span>
            {label !== state && <span class="label">{String(label)}</span>}
            <Badge state={String(state)} />
          </span>
          <b>{formatAmount(Number(value), unit)}</b>
          <span class="track">
            {Number(value) > 0 && <i style={{ width: `${(100 * Number(value)) / longest}%` }} />}
          </span>
        </li>
      ))}
    </ul>
  );
}
