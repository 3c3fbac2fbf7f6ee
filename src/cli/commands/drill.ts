import { fetchReport } from "../api-client.js";
import { parseOption } from "../config/option.js";
import { baseUrl, rerunTime } from "../config/schema.js";
import type { TrialResult } from "../drill/drill-engine.js";
import { atAlertmanager, atWebhook, inMetrics, type Proof, until } from "../drill/proofs.js";
import type { Drill } from "../drill/routes.js";
import { ExitCode } from "../exit-code.js";
import { checkLine, report } from "../output.js";

const DRILL_SECONDS = 300;
const WEBHOOK_SECONDS = 30;
/** A scrape, an evaluation and a resend can each take a minute. */
const ALERTMANAGER_SECONDS = 240;

export interface DrillOptions {
  url: string;
  alertmanager?: string;
  wait?: string;
  json?: boolean;
}

/** Null where that path was not tried. */
type Paths = Record<"metrics" | "webhook" | "alertmanager", Proof | null>;

export async function drill(options: DrillOptions): Promise<number> {
  const { url } = options;
  const alertmanager = parseOption("--alertmanager", options.alertmanager, baseUrl);
  const wait =
    parseOption("--wait", options.wait, rerunTime) ?? (alertmanager ? ALERTMANAGER_SECONDS : WEBHOOK_SECONDS);
  const result = await fetchReport<Drill>(url, "/api/drills", "caught", { body: {}, seconds: DRILL_SECONDS });
  const { id, caught, notified } = result;
  if (caught && (notified || alertmanager)) console.error(`Waiting up to ${wait} s for the alert to go out…`);
  const [metrics, webhook, routed] = await Promise.all([
    caught ? inMetrics(url, id) : null,
    notified ? until(wait, () => atWebhook(url, id)) : null,
    caught && alertmanager ? until(wait, () => atAlertmanager(alertmanager, id)) : null,
  ]);
  const paths: Paths = { metrics, webhook, alertmanager: routed };
  const [code, conclusion] = conclude(result, paths);
  report({ ok: code === ExitCode.ok, conclusion, ...result, ...paths }, options, () => [
    ...result.engines.flatMap(({ engine, version, trials }) =>
      trials.map((trial) => checkLine(trial.passed, `${engine} ${version ?? ""}`.trim(), describeTrial(trial))),
    ),
    ...result.not_drilled.map(
      (engine) => `--    ${engine}: not drilled, since no scratch table could be made on its server`,
    ),
    ...Object.entries(paths).flatMap(([path, proof]) => (proof ? [checkLine(proof.ok, path, proof.detail)] : [])),
    "",
    conclusion,
  ]);
  return code;
}

function conclude(
  { id, caught, engines, not_drilled, mismatch_disabled }: Drill,
  paths: Paths,
): [code: number, conclusion: string] {
  if (!caught) {
    const failed = engines.flatMap(({ trials }) => trials.filter(({ passed }) => !passed));
    return failed.every(({ verdict }) => verdict === "inconclusive")
      ? [ExitCode.undecided, "The reruns reached no verdict, so the reference is unproven. No alert was sent."]
      : [ExitCode.fault, "The drill failed: do not trust verdicts from this engine version. No alert was sent."];
  }
  if (Object.values(paths).some((proof) => proof?.ok === false)) {
    return [ExitCode.fault, "The fault was caught, but its alert did not go out on every path."];
  }
  if (mismatch_disabled)
    return [ExitCode.fault, "A real mismatch would raise no alert. Take it out of alerts.disabled."];
  if (!paths.webhook && !paths.alertmanager) {
    return [
      ExitCode.undecided,
      "The fault was caught, but no alert was shown to go out. Set alerts.webhook, or give --alertmanager.",
    ];
  }
  if (not_drilled.length > 0) {
    return [ExitCode.undecided, `The alert went out, but the reference is unproven for ${not_drilled.join(", ")}.`];
  }
  return [ExitCode.ok, `Drill ${id} passed: the fault was caught, and its alert went out.`];
}

function describeTrial({ fault, verdict, detail, true_rows, pruned_rows, reference_rows }: TrialResult): string {
  const rows = `of ${true_rows} rows, ${pruned_rows} with pruning and ${reference_rows} without`;
  return `${verdict} on ${fault ?? "sound data"} (${verdict === "inconclusive" ? detail : rows})`;
}
