import { QueryBuilder, RuleBuilder } from "@grafana/grafana-foundation-sdk/alerting";
import { TypeReduceBuilder, TypeThresholdBuilder } from "@grafana/grafana-foundation-sdk/expr";
import type { AlertName } from "../../core/alert.js";
import { alertRules, annotationsOf, holdingSql, type Rule, type Thresholds } from "../../reconciler/alerts/rules.js";
import { DATA_SOURCE, postgresQuery } from "./queries.js";

export const FOLDER = "prunewatch";

const EXPRESSIONS = { type: "__expr__", uid: "__expr__" };

const uidOf = (name: AlertName): string => `prunewatch-${name}`;

/** A provisioning file, which names a group's folder where the SDK's own type has its uid. */
export function grafanaAlerting(thresholds: Thresholds, serviceUrl: string): object {
  const rules = alertRules(thresholds).map((rule) => grafanaRule(rule, serviceUrl));
  return {
    apiVersion: 1,
    groups: [{ orgId: 1, name: "prunewatch", folder: FOLDER, interval: "1m", rules }],
    // Grafana keeps a rule that is merely left out.
    deleteRules: (thresholds.disabled ?? []).map((name) => ({ orgId: 1, uid: uidOf(name) })),
  };
}

/** The query gives a series wherever the condition holds, so no data means that all is well. */
function grafanaRule(rule: Rule, serviceUrl: string): object {
  const sql = `SELECT now() AS time, coalesce(source, '') AS source, coalesce(table_name, '') AS "table", value
FROM (${holdingSql(rule)}) AS holding`;
  const last = new TypeReduceBuilder().refId("B").datasource(EXPRESSIONS).expression("A").reducer("last");
  const isThere = new TypeThresholdBuilder()
    .refId("C")
    .datasource(EXPRESSIONS)
    .expression("B")
    .conditions([{ evaluator: { type: "gt", params: [0] } }]);
  const query = (refId: string, uid: string): QueryBuilder =>
    new QueryBuilder(refId).datasourceUid(uid).relativeTimeRange({ from: 600, to: 0 });
  const { folderUID, orgID, ruleGroup, ...provisioned } = new RuleBuilder(rule.title)
    .uid(uidOf(rule.name))
    .withQuery(query("A", DATA_SOURCE.uid).model(postgresQuery(sql, "time_series")))
    .withQuery(query("B", EXPRESSIONS.uid).model(last))
    .withQuery(query("C", EXPRESSIONS.uid).model(isThere))
    .condition("C")
    .forDuration(`${Math.ceil(rule.forSeconds)}s`)
    .noDataState("OK")
    .execErrState("Error")
    .labels({ severity: rule.severity })
    // Some versions take `$values` in this file for an environment variable.
    .annotations(annotationsOf(rule, ".Values.B.Value", serviceUrl))
    .build();
  return provisioned;
}
