import { firstLineOf } from "../../core/errors.js";
import { count, formatBytes, percent } from "../../core/format.js";
import type { Source } from "../../core/source.js";
import { quoteIdentifier } from "../../core/sql/quote.js";
import type { Inconclusive } from "../../core/verdict.js";
import { ENGINES } from "../../engines/registry.js";
import { totalSize } from "../../metadata/files/file-version.js";
import { tableFiles } from "../../metadata/files/table-files.js";
import { RerunProcess } from "../../reconciler/rerun-process.js";
import type { Replayability } from "../../store/replayability.js";
import { fetchReport } from "../api-client.js";
import { loadConfig } from "../config/config.js";
import { requirePaths } from "../config/paths.js";
import { ExitCode } from "../exit-code.js";
import { checkLine, report } from "../output.js";

const OBSTACLES_SHOWN = 10;

interface Check {
  subject: string;
  ok: boolean;
  detail: string;
}

export async function doctor(options: { config?: string; url: string; json?: boolean }): Promise<number> {
  const { file, sources } = loadConfig(options.config);
  for (const source of sources.values()) requirePaths(source);
  const detail = file
    ? `${file} has ${count(sources.size, "source")}`
    : "there is no prunewatch.yaml here; give --config";
  const checks: Check[] = [{ subject: "configuration", ok: sources.size > 0, detail }, ...(await checkTables(sources))];
  const isConfigured = checks.every(({ ok }) => ok);

  const replay = await fetchReport<Replayability>(options.url, "/api/replayability", "replayable").catch((error) => {
    checks.push({ subject: "service", ok: false, detail: firstLineOf(error) });
    return null;
  });
  if (replay) checks.push({ subject: "service", ok: true, detail: `it answers at ${options.url}` });

  report({ checks, replay }, options, () => [
    ...checks.map(({ subject, ok, detail }) => checkLine(ok, subject, detail)),
    ...(replay ? ["", ...describe(replay)] : []),
  ]);
  if (!isConfigured) return ExitCode.fault;
  return replay ? ExitCode.ok : ExitCode.undecided;
}

async function checkTables(sources: Map<string, Source>): Promise<Check[]> {
  const reruns = new RerunProcess();
  const checks: Check[] = [];
  try {
    for (const source of sources.values()) {
      if (source.url)
        checks.push({ subject: `source ${source.name}`, ...(await tryRerun(reruns, source, "SELECT 1")) });
      if (source.database) checks.push({ subject: `database ${source.name}`, ...(await tryDatabase(source.database)) });
      for (const [name, { path }] of Object.entries(source.tables)) {
        checks.push({ subject: `table ${source.name}.${name}`, ...(await tryTable(reruns, source, name, path)) });
      }
    }
    return checks;
  } finally {
    reruns.close();
  }
}

/** A real rerun that reads no rows, under the source's own budget. */
async function tryTable(
  reruns: RerunProcess,
  source: Source,
  name: string,
  path: string,
): Promise<Omit<Check, "subject">> {
  const files = await tableFiles(path).catch(firstLineOf);
  if (typeof files === "string") return { ok: false, detail: files };
  if (files.length === 0) return { ok: false, detail: `${path} holds no data files` };
  const sql = ENGINES[source.engine].emptyRead?.(name) ?? `SELECT * FROM ${quoteIdentifier(name)} LIMIT 0`;
  const { ok, detail } = await tryRerun(reruns, source, sql);
  return { ok, detail: ok ? `${count(files.length, "file")}, ${formatBytes(totalSize(files))}; ${detail}` : detail };
}

/** A lock is no fault: it is what a running application holds. */
async function tryDatabase(path: string): Promise<Omit<Check, "subject">> {
  const { LOCKED, readDatabase } = await import("../../engines/duckdb/database.js");
  return readDatabase(path).then(
    ({ definitions }) => ({
      ok: true,
      detail: count(definitions.filter(({ kind }) => kind === "table").length, "table"),
    }),
    ({ engineMessage = "" }: Inconclusive) =>
      LOCKED.test(engineMessage)
        ? { ok: true, detail: "another process holds it locked, so only its views over Parquet can be replayed" }
        : { ok: false, detail: firstLineOf(engineMessage) },
  );
}

async function tryRerun(reruns: RerunProcess, source: Source, sql: string): Promise<Omit<Check, "subject">> {
  const { verdict, detail, engine_message, engine_version } = await reruns.verify({ source, replay: { sql } });
  if (verdict !== "match") return { ok: false, detail: `${detail} ${firstLineOf(engine_message ?? "")}` };
  return { ok: true, detail: `a rerun on ${source.engine} ${engine_version} works` };
}

function describe({ spans, replayable, obstacles }: Replayability): string[] {
  if (spans === 0) return ["No spans have arrived yet."];
  return [
    `${percent(replayable, spans)} of the newest ${count(spans, "span")} can be replayed and judged.`,
    ...obstacles
      .slice(0, OBSTACLES_SHOWN)
      .flatMap(({ reason, detail, spans: stopped, example }) => [
        `${percent(stopped, spans).padStart(7)}  ${reason}: ${detail}`,
        ...(example ? [`         such as: ${example.slice(0, 200)}`] : []),
      ]),
  ];
}
