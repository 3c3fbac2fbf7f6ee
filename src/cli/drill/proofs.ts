import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { messageOf } from "../../core/errors.js";
import { count } from "../../core/format.js";
import { alertnameOf } from "../../dashboards/metrics/prometheus-rules.js";
import type { Delivery } from "../../store/alerts/outbox.js";
import { callService, fetchReport } from "../api-client.js";

const POLL_MS = 250;
const TIMEOUT_MS = 5000;

/** What could be seen of the drill's alert on one path. */
export interface Proof {
  ok: boolean;
  detail: string;
}

export async function until(seconds: number, look: () => Promise<Proof>): Promise<Proof> {
  const deadline = Date.now() + seconds * 1000;
  for (;;) {
    const proof = await look();
    if (proof.ok || Date.now() >= deadline) return proof;
    await sleep(POLL_MS);
  }
}

export async function inMetrics(url: string, id: number): Promise<Proof> {
  const metrics = await (await callService(url, "/metrics")).text();
  const ok = Number(/^prunewatch_drill_id (\d+)$/m.exec(metrics)?.[1]) >= id;
  return {
    ok,
    detail: ok ? `prunewatch_drill_id shows it, which fires ${alertnameOf("drill")}` : "/metrics does not show it",
  };
}

export async function atWebhook(url: string, id: number): Promise<Proof> {
  const { delivered_at, attempts, failure } = await fetchReport<Delivery>(
    url,
    `/api/drills/${id}/delivery`,
    "attempts",
  );
  if (delivered_at) return { ok: true, detail: "the receiver took the notice" };
  if (attempts === 0)
    return { ok: false, detail: "not sent: no reconciler is running, or the receiver asked for a pause" };
  return {
    ok: false,
    detail: `not taken in ${count(attempts, "attempt")} (${failure ?? "no answer yet"}); the service keeps trying`,
  };
}

const ALERTS = z.array(
  z.object({
    annotations: z.object({ description: z.string().optional() }),
    receivers: z.array(z.object({ name: z.string() })),
    status: z.object({ state: z.string() }),
  }),
);

export async function atAlertmanager(url: string, id: number): Promise<Proof> {
  const filter = new URLSearchParams({ filter: `alertname="${alertnameOf("drill")}"` });
  let answer: unknown;
  try {
    const response = await fetch(`${url}/api/v2/alerts?${filter}`, { signal: AbortSignal.timeout(TIMEOUT_MS) });
    answer = await response.json().catch(() => undefined);
  } catch (error) {
    return { ok: false, detail: `nothing answers at ${url} (${messageOf((error as Error).cause ?? error)})` };
  }
  const { data: alerts } = ALERTS.safeParse(answer);
  if (!alerts) return { ok: false, detail: `${url} does not answer as an Alertmanager` };
  const alert = alerts.find(({ annotations }) => annotations.description?.startsWith(`Drill ${id} `));
  if (!alert)
    return { ok: false, detail: "it has not arrived; check the scrape, the rules and Prometheus's alerting section" };
  if (alert.status.state !== "active") return { ok: false, detail: "it arrived, but is silenced or inhibited" };
  return { ok: true, detail: `it is active, and routed to ${alert.receivers.map(({ name }) => name).join(", ")}` };
}
