import { type Job, updateJob } from "../../store/backfills/jobs.js";
import { type Desk, TableProblem } from "./desk.js";

const MOST_ATTEMPTS = 5;

/** A request that fails or kills its reconciler each time must not hold up its table, or its pipeline, for ever. */
export async function countAttempt({ store }: Desk, { id, attempts }: Job): Promise<void> {
  if (attempts >= MOST_ATTEMPTS)
    throw new TableProblem(`The reconciler failed at it ${MOST_ATTEMPTS} times. See its log.`);
  await updateJob(store, id, { attempts: attempts + 1 });
}
