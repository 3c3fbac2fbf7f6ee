import { messageOf } from "../../../core/errors.js";
import { Inconclusive, type RunSummary } from "../../../core/verdict.js";
import { type ContentReader, loadContentReader } from "../../../engines/content-reader.js";
import type { RerunRequest } from "../../../engines/engine.js";
import { ENGINES } from "../../../engines/registry.js";
import { Runner } from "../../judge/runner.js";
import { list } from "./list.js";

/** What a backfill has done in the child process. */
const TASKS = {
  list,
  typesOf: async (...input: Parameters<ContentReader["typesOf"]>) => (await loadContentReader()).typesOf(...input),
  vet: async (...input: Parameters<ContentReader["vet"]>) => (await loadContentReader()).vet(...input),
  place: async (...input: Parameters<ContentReader["place"]>) => (await loadContentReader()).place(...input),
  read: async (...input: Parameters<ContentReader["read"]>) => (await loadContentReader()).read(...input),
  candidateFiles: async (...input: Parameters<ContentReader["candidateFiles"]>) =>
    (await loadContentReader()).candidateFiles(...input),
  async runPruned(request: RerunRequest): Promise<RunSummary | null> {
    const rerun = await (await ENGINES[request.source.engine].load()).open(request);
    try {
      const runner = new Runner(rerun, request.source.budget.rows);
      await runner.once("pruned", "as_written");
      return runner.summary("pruned");
    } finally {
      await rerun.close();
    }
  },
};

export type Tasks = typeof TASKS;

export interface BackfillJob {
  input: { task: keyof Tasks; input: unknown[]; scratch: string };
  result: { value: unknown } | { problem: string };
}

/** A task that fails gives a result too, so that the process lives on. */
export async function performTask({ task, input }: BackfillJob["input"]): Promise<BackfillJob["result"]> {
  try {
    return { value: await (TASKS[task] as (...input: unknown[]) => Promise<unknown>)(...input) };
  } catch (error) {
    return { problem: [messageOf(error), error instanceof Inconclusive ? error.engineMessage : ""].join(" ").trim() };
  }
}
