import type { Cluster } from "./cluster.js";

/** A node of `EXPLAIN (FORMAT JSON)`. An output's `symbol` is its `name` in later versions. */
export interface Step {
  name: string;
  descriptor: Record<string, string>;
  outputs: { symbol?: string; name?: string; type: string }[];
  details: string[];
  children: Step[];
}

export interface Scan {
  catalog: string;
  /** `catalog.schema.table`, as far as the connector's own notation can be read. */
  table: string;
  /** For Iceberg. */
  snapshotId?: string;
  isPruned: boolean;
  /** Its columns are among these. */
  words: string[];
}

/** The steps of the reference's plan, in which views are written out. */
export async function planOf(cluster: Cluster, text: string): Promise<Step[]> {
  const [[json] = ["{}"]] = await cluster.rows<[string]>(`EXPLAIN (FORMAT JSON) ${text}`);
  const under = (step: Step): Step[] => [step, ...step.children.flatMap(under)];
  return Object.values<Step>(JSON.parse(json)).flatMap(under);
}

export function scansIn(plan: Step[]): Scan[] {
  return plan.flatMap(({ descriptor: { table: handle, dynamicFilters }, details }) => {
    if (handle === undefined) return [];
    const [, catalog = "", schema, name, snapshotId] =
      /^([^:]*):([^.:]*)[.:]?([^\s$]*)(?:\$data@(-?\d+))?/.exec(handle) ?? [];
    const words = details.flatMap((line) => line.match(/[^\s:"]+/g) ?? []);
    const isPruned = handle.includes(" constraint on ") || Boolean(dynamicFilters);
    return { catalog, table: `${catalog}.${schema}.${name}`, snapshotId, isPruned, words };
  });
}

/** The planner folds the clock into constants, so a plan that reads it differs from an earlier one in these. */
export function constantsIn(plan: Step[]): string {
  const lines = plan.flatMap(({ descriptor: { table, ...rest }, details }) => [...Object.values(rest), ...details]);
  const constants = lines
    .filter((line) => !line.trim().startsWith("::"))
    .flatMap((line) => line.match(/'[^']*'|\b\d[\d.]*E-?\d+/g) ?? []);
  return JSON.stringify(constants.sort());
}
