// The entry point of a JobProcess.
import { rmSync } from "node:fs";
import { messageOf } from "../../core/errors.js";
import type { Job, Reply } from "./jobs.js";

const REPORT_INTERVAL_MS = 50;

const reply = (message: Reply): unknown => process.send?.(message, () => {});

let scratch: string | undefined;

async function perform({ name, input }: Job): Promise<unknown> {
  if (name === "survey") return (await import("../audit/survey.js")).survey(input);
  if (name === "ranges") return (await import("../incidents/read-ranges.js")).readRanges(input);
  if (name === "audit") return (await import("../audit/audit-units.js")).auditUnits(input.units, input.threads);
  scratch = input.scratch;
  if (name === "layout") return (await import("../../engines/duckdb/layout/inspect.js")).inspect(input, scratch);
  if (name === "advise") {
    const { advise } = await import("../../engines/duckdb/advice/advise.js");
    return advise(input, scratch, (interim) => reply({ interim }));
  }
  if (name === "backfill") return (await import("../backfills/child/jobs.js")).performTask(input);
  if (name === "share") return (await import("../verify.js")).share(input);
  return (await import("../verify.js")).verify(input, scratch, (interim) => reply({ interim }));
}

process.on("message", async (job: Job) => {
  const reporter = setInterval(() => reply({ residentBytes: process.memoryUsage.rss() }), REPORT_INTERVAL_MS);
  const last = await perform(job).then(
    (result) => ({ result }),
    (error: unknown) => ({ error: messageOf(error) }),
  );
  clearInterval(reporter);
  reply(last);
});

// An orderly exit would wait for the engine's threads, and a runaway query would then outlive its parent.
process.on("disconnect", () => {
  if (scratch) rmSync(scratch, { recursive: true, force: true });
  process.kill(process.pid, "SIGKILL");
});

// Ctrl-C reaches the whole process group. The parent decides when this one ends.
process.on("SIGINT", () => {});
process.on("SIGTERM", () => {});
