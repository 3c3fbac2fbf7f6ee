import { Inconclusive } from "../../core/verdict.js";
import type { JobProcess } from "../process/job-process.js";
import type { Survey, SurveyRequest } from "./survey.js";

const SURVEY_SECONDS = 600;
const FIRST_PAUSE_MS = 600_000;
const LONGEST_PAUSE_MS = 86_400_000;

/**
 * Surveys one source in a child process. A table whose log kills that process, or outruns its limits, is singled out and
 * left alone, each time for twice as long. The other tables go on.
 */
export class Surveyor {
  private readonly fatal = new Map<string, { why: string; pauseMs: number; until: number }>();

  constructor(private readonly process: JobProcess) {}

  async survey(request: SurveyRequest): Promise<Survey> {
    const paused = [...this.fatal].filter(([, { until }]) => performance.now() < until).map(([table]) => table);
    const tables = Object.keys(request.source.tables).filter((table) => !paused.includes(table));
    const survey = await this.attempt(request, tables);
    if (survey instanceof Inconclusive) {
      if (await this.singleOut(request, tables)) return this.survey(request);
      throw survey;
    }
    for (const table of tables) this.fatal.delete(table);
    for (const [table, { why }] of this.fatal) {
      survey.unlisted.push(table);
      survey.problems.push(`${request.source.name}.${table}: Listing it did not finish. ${why}`);
    }
    return survey;
  }

  /** Gives whether any table fails by itself. */
  private async singleOut(request: SurveyRequest, tables: string[]): Promise<boolean> {
    let found = false;
    for (const table of tables) {
      const failure = await this.attempt({ ...request, snapshots: [], looseFiles: [], looseFolders: [] }, [table]);
      if (!(failure instanceof Inconclusive)) continue;
      const last = this.fatal.get(table)?.pauseMs;
      const pauseMs = last ? Math.min(2 * last, LONGEST_PAUSE_MS) : FIRST_PAUSE_MS;
      this.fatal.set(table, { why: failure.message, pauseMs, until: performance.now() + pauseMs });
      found = true;
    }
    return found;
  }

  private async attempt({ source, ...rest }: SurveyRequest, names: string[]): Promise<Survey | Inconclusive> {
    const tables = Object.fromEntries(Object.entries(source.tables).filter(([name]) => names.includes(name)));
    try {
      return await this.process.run(
        "survey",
        { ...rest, source: { ...source, tables } },
        { ...source.budget, seconds: SURVEY_SECONDS },
      );
    } catch (error) {
      if (error instanceof Inconclusive && !this.process.isClosed) return error;
      throw error;
    }
  }
}
