import { endOpenQueries } from "./query-span.js";
import { flushSpans } from "./telemetry.js";

/** Sends every span that is still waiting. It never rejects, and gives up on a dead collector within seconds. */
export function shutdown(): Promise<void> {
  endOpenQueries();
  return flushSpans();
}

// A script that just ends still sends its spans.
process.on("beforeExit", shutdown);
