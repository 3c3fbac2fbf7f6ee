// The entry point of the rerun process.
import { rmSync } from "node:fs";
import { verify } from "../verify.js";
import type { Job, Reply } from "./messages.js";

const REPORT_INTERVAL_MS = 50;

const reply = (message: Reply): unknown => process.send?.(message, () => {});

process.on("message", async ({ verification, scratch }: Job) => {
  const reporter = setInterval(() => reply({ residentBytes: process.memoryUsage.rss() }), REPORT_INTERVAL_MS);
  const cleanUp = (): void => rmSync(scratch, { recursive: true, force: true });
  process.prependOnceListener("disconnect", cleanUp);
  const outcome = await verify(verification, scratch);
  process.off("disconnect", cleanUp);
  clearInterval(reporter);
  reply({ outcome });
});

// An orderly exit would wait for the engine's threads, and a runaway query would then outlive its parent.
process.on("disconnect", () => process.kill(process.pid, "SIGKILL"));

// Ctrl-C reaches the whole process group. The parent decides when this one ends.
process.on("SIGINT", () => {});
process.on("SIGTERM", () => {});
