import type { Pause } from "../../store/pauses.js";
import { fetchReport } from "../api-client.js";
import { ExitCode } from "../exit-code.js";
import { report } from "../output.js";

interface PauseOptions {
  url: string;
  source?: string;
  json?: boolean;
}

export async function switchReruns(action: "pause" | "resume", options: PauseOptions): Promise<number> {
  const body = { source: options.source };
  const found = await fetchReport<{ paused: Pause<string>[] }>(options.url, `/api/reruns/${action}`, "paused", {
    body,
  });
  report(found, options, () => (found.paused.length > 0 ? describePauses(found.paused) : ["No reruns are paused."]));
  return ExitCode.ok;
}

export function describePauses(pauses: Pause<string>[]): string[] {
  return pauses.map(
    ({ source, since, actor }) =>
      `Reruns of ${source ?? "all sources"} are paused since ${new Date(since).toISOString()}${actor ? `, by ${actor}` : ""}. prunewatch resume starts them again.`,
  );
}
