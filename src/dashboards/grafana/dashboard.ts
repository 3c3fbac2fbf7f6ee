import * as grafana from "@grafana/grafana-foundation-sdk/dashboard";
import { choicesSql } from "../panels/choices.js";
import { marksSql } from "../panels/marks.js";
import type { Dashboard } from "../panels/panel.js";
import { grafanaPanel } from "./panel.js";
import { ALL, DATA_SOURCE, FILTER_LABELS, GRAFANA_SCOPE, postgresQuery, withoutDollars } from "./queries.js";

const TAGS = ["prunewatch"];

export function grafanaDashboard(dashboard: Dashboard, serviceUrl: string): grafana.Dashboard {
  const { id, title, description, path, range, compares, panels } = dashboard;
  const marks = new grafana.AnnotationQueryBuilder()
    .name("Layout changes")
    .datasource(DATA_SOURCE)
    .iconColor("purple")
    .target(postgresQuery(marksSql(GRAFANA_SCOPE), "table"));
  const builder = new grafana.DashboardBuilder(title)
    .uid(`prunewatch-${id}`)
    .description(description)
    .tags(TAGS)
    .readonly()
    .time({ from: `now-${range}`, to: "now" })
    .annotation(marks)
    .link(
      new grafana.DashboardLinkBuilder("Dashboards")
        .type(grafana.DashboardLinkType.Dashboards)
        .tags(TAGS)
        .includeVars(true),
    )
    .link(
      new grafana.DashboardLinkBuilder("Console")
        .type(grafana.DashboardLinkType.Link)
        .url(serviceUrl + path)
        .targetBlank(true),
    );
  for (const name of Object.keys(FILTER_LABELS) as (keyof typeof FILTER_LABELS)[]) {
    builder.withVariable(choice(name, name).label(FILTER_LABELS[name]).multi(true));
  }
  if (compares) {
    const meaning = "With All, each version is compared with the one before it.";
    builder.withVariable(choice("baseline", "layout_version").label("Baseline").description(meaning));
  }
  for (const [index, panel] of panels.entries()) builder.withPanel(grafanaPanel(panel, serviceUrl).id(index + 1));
  return withoutStrayDefaults(builder.build());
}

/** The SDK fills in a few keys that Grafana's own schema does not have, and tucks links away in a menu. */
function withoutStrayDefaults(dashboard: grafana.Dashboard): grafana.Dashboard {
  dashboard.templating.list = dashboard.templating.list?.map(({ auto, auto_min, auto_count, ...variable }) => variable);
  for (const panel of dashboard.panels ?? []) if ("options" in panel) delete panel.options.footer;
  for (const link of dashboard.links ?? []) delete link.placement;
  return dashboard;
}

function choice(name: string, column: Parameters<typeof choicesSql>[0]): grafana.QueryVariableBuilder {
  return new grafana.QueryVariableBuilder(name)
    .datasource(DATA_SOURCE)
    .query(
      `SELECT value AS __text, ${withoutDollars("value")} AS __value FROM (${choicesSql(column, GRAFANA_SCOPE)}) AS choices`,
    )
    .refresh(grafana.VariableRefresh.OnTimeRangeChanged)
    .includeAll(true)
    .allValue(ALL)
    .current({ selected: true, text: "All", value: "$__all" });
}
