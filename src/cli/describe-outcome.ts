import { formatBytes } from "../core/format.js";
import { CAUSES, type ExampleRow, type Outcome, type RunSummary } from "../core/verdict.js";
import { describeNotes } from "./describe-notes.js";
import { paragraphs, partOf, table } from "./output.js";

const NOTES_SHOWN = 5;

export function describeOutcome(outcome: Outcome): string[] {
  const { verdict, reason, cause, detail, pruned, reference, engine_message } = outcome;
  const runs = [...describeRun("pruned", pruned), ...describeRun("reference", reference)];
  const sections = [
    [`${verdict}${reason ? ` (${reason})` : ""}: ${detail}`],
    reason === "over_budget" ? ["--time and --memory raise those two limits."] : [],
    engine_message?.split("\n").map((line) => `  ${line}`) ?? [],
    runs.length > 0 ? table([["", "rows", "groups read", "bytes read", "checksum"], ...runs]) : [],
    describeRows("Missing from the pruned result", outcome.missing_rows),
    describeRows("In the pruned result only", outcome.extra_rows),
    cause ? [`cause: ${cause}. ${CAUSES[cause]}`] : [],
    ...describeNotes(outcome, NOTES_SHOWN),
  ];
  return paragraphs(sections);
}

function describeRun(side: string, run: RunSummary | null): string[][] {
  if (!run) return [];
  const bytes = run.bytes_opened === null ? "-" : formatBytes(run.bytes_opened);
  return [[side, String(run.rows), partOf(run.groups_read, run.groups_considered), bytes, run.checksum ?? "-"]];
}

function describeRows(title: string, rows: ExampleRow[]): string[] {
  return rows.length > 0 ? [`${title}:`, ...rows.map((row) => `  ${JSON.stringify(row)}`)] : [];
}
