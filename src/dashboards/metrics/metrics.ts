import { Hono } from "hono";
import { Counter, Gauge, Registry } from "prom-client";
import { SIGNALS } from "../../core/alert.js";
import { readFigures, type Total } from "../../store/alerts/figures.js";
import type { SignalRow } from "../../store/alerts/tables.js";
import { covers, type Pause, readPauses } from "../../store/pauses.js";
import type { Store } from "../../store/schema.js";

export const METRIC_PREFIX = "prunewatch_";

const SUMS = {
  spans: "Spans stored.",
  bytes_opened: "Bytes that queries read from storage, where their spans tell.",
  groups_considered: "Row groups that queries could have read, where their spans tell.",
  groups_read: "Row groups that queries read, where their spans tell.",
};

/** Every figure comes from the store, so all processes over one store give the same, and a restart resets none. */
export function metricsRoutes(store: Store, configuredSources: string[]): Hono {
  return new Hono().get("/metrics", async (context) => {
    const { totals, signals } = await readFigures(store);
    const registry = new Registry();
    addCounters(registry, totals, new Set([...configuredSources, ...totals.map(({ source }) => source)]));
    addGauges(registry, signals);
    addPauses(registry, await readPauses(store), configuredSources);
    return context.body(await registry.metrics(), 200, { "Content-Type": registry.contentType });
  });
}

/** Counters start at zero, or `increase` would miss a source's first mismatch. */
function addCounters(registry: Registry, totals: Total[], sources: Set<string>): void {
  const counter = (name: string, help: string, ...labels: string[]): Counter =>
    new Counter({
      name: `${METRIC_PREFIX}${name}_total`,
      help,
      labelNames: ["source", ...labels],
      registers: [registry],
    });
  const named = (wanted: string): Total[] => totals.filter(({ name }) => name === wanted);

  for (const [name, help] of Object.entries(SUMS)) {
    const sum = counter(name, help);
    for (const source of sources) sum.inc({ source }, 0);
    for (const { source, amount } of named(name)) sum.inc({ source }, amount);
  }
  const verdicts = counter("verdicts", "Verdicts of reruns.", "verdict");
  for (const verdict of ["match", "mismatch", "inconclusive"]) {
    for (const source of sources) verdicts.inc({ source, verdict }, 0);
    for (const { source, amount } of named(verdict)) verdicts.inc({ source, verdict }, amount);
  }
  const reasons = counter("inconclusive", "Inconclusive verdicts, by reason.", "reason");
  for (const { source, detail, amount } of named("inconclusive")) reasons.inc({ source, reason: detail }, amount);
}

function addPauses(registry: Registry, pauses: Pause[], sources: string[]): void {
  const gauge = new Gauge({
    name: `${METRIC_PREFIX}reruns_paused`,
    help: "1 while the source's reruns are paused.",
    labelNames: ["source"],
    registers: [registry],
  });
  for (const source of sources) gauge.set({ source }, Number(covers(pauses, source)));
}

function addGauges(registry: Registry, signals: SignalRow[]): void {
  for (const [name, help] of Object.entries(SIGNALS)) {
    const gauge = new Gauge({
      name: METRIC_PREFIX + name,
      help,
      labelNames: ["source", "table"],
      registers: [registry],
    });
    for (const { source, table_name: table, value } of signals.filter(({ signal }) => signal === name)) {
      gauge.set({ ...(source !== null && { source }), ...(table !== null && { table }) }, value);
    }
  }
}
