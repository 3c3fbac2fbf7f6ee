import { stringify } from "yaml";
import { alertRules, type Thresholds } from "../../reconciler/alerts/rules.js";
import { prometheusRules } from "../metrics/prometheus-rules.js";
import { DASHBOARDS } from "../panels/dashboards.js";
import { FOLDER, grafanaAlerting } from "./alert-rules.js";
import { grafanaDashboard } from "./dashboard.js";
import { DATA_SOURCE } from "./queries.js";
import { ROLE, ROLE_SQL } from "./role.js";

/** Grafana fills in the variables from its own environment, so the files hold no secret. */
const POSTGRES = {
  name: "prunewatch",
  ...DATA_SOURCE,
  access: "proxy",
  url: "$PRUNEWATCH_DB_HOST",
  user: ROLE,
  jsonData: { database: "$PRUNEWATCH_DB_NAME", sslmode: "$PRUNEWATCH_DB_SSLMODE", postgresVersion: 1500 },
  secureJsonData: { password: "$PRUNEWATCH_DB_PASSWORD" },
};

const PROVIDER = {
  name: "prunewatch",
  type: "file",
  folder: FOLDER,
  options: { path: "/etc/grafana/dashboards/prunewatch" },
};

const json = (value: object): string => `${JSON.stringify(value, null, 2)}\n`;

/** By way of JSON, which drops the marker methods that the SDK's objects have. */
const yaml = (value: object): string => stringify(JSON.parse(json(value)), { lineWidth: 0 });

/** The text of each file, by its path. */
export function exportFiles(thresholds: Thresholds, serviceUrl: string): Map<string, string> {
  return new Map([
    ...DASHBOARDS.map(
      (dashboard) => [`dashboards/${dashboard.id}.json`, json(grafanaDashboard(dashboard, serviceUrl))] as const,
    ),
    ["provisioning/datasources/prunewatch.yaml", yaml({ apiVersion: 1, datasources: [POSTGRES] })],
    ["provisioning/dashboards/prunewatch.yaml", yaml({ apiVersion: 1, providers: [PROVIDER] })],
    ["provisioning/alerting/prunewatch.yaml", yaml(grafanaAlerting(thresholds, serviceUrl))],
    ["role.sql", ROLE_SQL],
    ["prometheus-rules.yml", prometheusRules(alertRules(thresholds), serviceUrl)],
  ]);
}
