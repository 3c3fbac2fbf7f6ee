import * as bargauge from "@grafana/grafana-foundation-sdk/bargauge";
import * as common from "@grafana/grafana-foundation-sdk/common";
import * as stat from "@grafana/grafana-foundation-sdk/stat";
import * as table from "@grafana/grafana-foundation-sdk/table";
import * as timeseries from "@grafana/grafana-foundation-sdk/timeseries";
import { quoteIdentifier, quoteString } from "../../core/sql/quote.js";
import { type Column, type Display, isNumeric, type Panel, type Unit } from "../panels/panel.js";
import { fixedColour, propertiesOf, STATE_COLOURS, unitOf } from "./fields.js";
import { DATA_SOURCE, GRAFANA_SCOPE, postgresQuery } from "./queries.js";

const GRID_WIDTH = 24;
const POINTS = 100;

type PanelBuilder = bargauge.PanelBuilder | stat.PanelBuilder | table.PanelBuilder | timeseries.PanelBuilder;

export function grafanaPanel(
  { title, description, empty, width, display, sql }: Panel,
  serviceUrl: string,
): PanelBuilder {
  return draw(display, `(${sql(GRAFANA_SCOPE)}\n) AS panel`, serviceUrl)
    .title(title)
    .description(description)
    .noValue(empty)
    .datasource(DATA_SOURCE)
    .span(width === "full" ? GRID_WIDTH : GRID_WIDTH / 2)
    .height(display.kind === "stats" ? 4 : 9);
}

function draw(display: Display, rows: string, serviceUrl: string): PanelBuilder {
  switch (display.kind) {
    case "stats":
      return withColumns(stats(), display.columns, rows, serviceUrl);
    case "table":
      return withColumns(new table.PanelBuilder(), display.columns, rows, serviceUrl);
    case "timeline":
      return timeline(display.unit, display.style, rows);
    case "bars":
      return bars(display.unit, rows);
  }
}

const lastValue = (): common.ReduceDataOptionsBuilder => new common.ReduceDataOptionsBuilder().calcs(["last"]);

function stats(): stat.PanelBuilder {
  // By default it shows only the fields that are numbers.
  const everyField = lastValue().fields("/.*/");
  return new stat.PanelBuilder()
    .reduceOptions(everyField)
    .graphMode(common.BigValueGraphMode.None)
    .textMode(common.BigValueTextMode.ValueAndName);
}

/** Grafana shows every column of a query, in its order and by its type. */
function withColumns(panel: PanelBuilder, columns: Column[], rows: string, serviceUrl: string): PanelBuilder {
  const typed = ({ name, unit }: Pick<Column, "name" | "unit">): string =>
    `${quoteIdentifier(name)}::${isNumeric(unit) ? "float8" : unit === "time" ? "timestamptz" : "text"}`;
  const keys = new Set(columns.flatMap(({ link }) => link?.key ?? []));
  for (const column of columns) {
    keys.delete(column.name);
    panel.overrideByName(column.name, propertiesOf(column, serviceUrl));
  }
  for (const key of keys) panel.overrideByName(key, [{ id: "custom.hideFrom.viz", value: true }]);
  const selected = [...columns.map(typed), ...[...keys].map((name) => typed({ name, unit: "text" }))];
  return panel.withTarget(postgresQuery(`SELECT ${selected.join(", ")} FROM ${rows}`, "table"));
}

function timeline(unit: Unit, style: "bars" | "lines", rows: string): PanelBuilder {
  const panel = new timeseries.PanelBuilder()
    .withTarget(
      postgresQuery(`SELECT time, series::text AS metric, value::float8 FROM ${rows} ORDER BY time`, "time_series"),
    )
    .unit(unitOf(unit))
    .min(0)
    .maxDataPoints(POINTS)
    .legend(
      new common.VizLegendOptionsBuilder()
        .showLegend(true)
        .displayMode(common.LegendDisplayMode.List)
        .placement(common.LegendPlacement.Bottom),
    );
  for (const [state, colour] of STATE_COLOURS) panel.overrideByName(state, [fixedColour(colour)]);
  if (style === "lines") return panel.showPoints(common.VisibilityMode.Always);
  const stacked = new common.StackingConfigBuilder().mode(common.StackingMode.Normal);
  return panel.drawStyle(common.GraphDrawStyle.Bars).fillOpacity(100).stacking(stacked);
}

/** A state is also spelt out, so that no bar is told by its colour alone. */
function bars(unit: Unit, rows: string): PanelBuilder {
  const colour = STATE_COLOURS.map((pair) => `WHEN ${pair.map(quoteString).join(" THEN ")}`).join(" ");
  const sql = `SELECT concat_ws(': ', label, nullif(state, label::text)) AS label, value::float8, CASE state ${colour} ELSE 'blue' END AS color FROM ${rows}`;
  const handlers = { label: "field.name", value: "field.value", color: "color" };
  const mappings = Object.entries(handlers).map(([fieldName, handlerKey]) => ({ fieldName, handlerKey }));
  return new bargauge.PanelBuilder()
    .withTarget(postgresQuery(sql, "table"))
    .withTransformation({ id: "rowsToFields", options: { mappings } })
    .unit(unitOf(unit))
    .min(0)
    .reduceOptions(lastValue())
    .orientation(common.VizOrientation.Horizontal)
    .displayMode(common.BarGaugeDisplayMode.Basic);
}
