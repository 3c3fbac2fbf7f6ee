import type { TableName } from "../../core/backfill.js";
import { firstLineOf } from "../../core/errors.js";
import type { Log } from "../../core/log.js";
import type { Source } from "../../core/source.js";
import { Inconclusive } from "../../core/verdict.js";
import type { ColumnTypes, ReaderRequest } from "../../engines/content-reader.js";
import type { Store } from "../../store/schema.js";
import type { RerunProcess } from "../rerun-process.js";
import type { Tasks } from "./child/jobs.js";
import type { Listing } from "./child/list.js";

export const LISTING_SECONDS = 600;

/** The table, or the predicate, stands in the way. Any other error is the service's own, and the step is tried again. */
export class TableProblem extends Error {}

/** All that a turn at one table works with. */
export class Desk {
  readonly table: TableName;
  readonly path: string;
  /** The bytes of the table that this turn has read. */
  bytesRead = 0;

  constructor(
    readonly store: Store,
    readonly source: Source,
    table_name: string,
    readonly reruns: RerunProcess,
    readonly log: Log,
  ) {
    this.table = { source: source.name, table_name };
    this.path = source.tables[table_name]?.path ?? "";
  }

  async run<Task extends keyof Tasks>(
    task: Task,
    seconds: number,
    ...input: Parameters<Tasks[Task]>
  ): Promise<Awaited<ReturnType<Tasks[Task]>>> {
    const { process, scratch } = this.reruns;
    const result = await process
      .run("backfill", { task, input, scratch }, { ...this.source.budget, seconds })
      .catch((error: unknown) => {
        if (!(error instanceof Inconclusive) || process.isClosed) throw error;
        return { problem: error.message };
      });
    if ("problem" in result) throw new TableProblem(firstLineOf(result.problem));
    return result.value as Awaited<ReturnType<Tasks[Task]>>;
  }

  list(): Promise<Listing>;
  list(unless: string | null): Promise<Listing | "unchanged">;
  list(unless?: string | null): Promise<Listing | "unchanged"> {
    return this.run("list", LISTING_SECONDS, { table: this.table.table_name, path: this.path, unless });
  }

  reader(types: ColumnTypes): ReaderRequest {
    return { source: this.source, scratch: this.reruns.scratch, types };
  }
}

/** For `catch`: gives a problem with the table, and throws anything else again. */
export function keepProblem(error: unknown): TableProblem {
  if (error instanceof TableProblem) return error;
  throw error;
}
