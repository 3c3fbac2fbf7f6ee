import { isRecord } from "../../core/json.js";
import { reveal } from "../../core/secret.js";
import type { Source } from "../../core/source.js";
import { Inconclusive } from "../../core/verdict.js";
import { readSnapshot, snapshotOfTables } from "../../metadata/files/table-snapshot.js";
import { EngineOutage, type Rerun, type RerunRequest } from "../engine.js";
import { callsIn, has, type Level, levelsOf, outline, print, refuse } from "../sql/outline.js";
import { Cluster, type Home } from "./cluster.js";
import { pinned } from "./data-version.js";
import { planOf, type Scan, type Step, scansIn } from "./plan.js";
import { type Prepared, TrinoRerun } from "./rerun.js";

/** The connectors that a rerun may read, and the name of those whose partition pruning cannot be turned off. */
const CONNECTORS = new Map([
  ["hive", ""],
  ["delta_lake", "Delta"],
  ["iceberg", "Iceberg"],
]);

let known: { url: string; connectors: Map<string, string> } | undefined;

export async function open({ source, replay, snapshot }: RerunRequest): Promise<Rerun> {
  const written = parse(replay.sql);
  const cluster = new Cluster(source, homeOf(replay.context));
  const engineVersion = await cluster.version();
  const plan = await planOf(cluster, print(written));
  const scans = scansIn(plan);
  const connectors = await connectorsOf(scans, cluster, source);
  // Without pushdown, a query on another database would read all of its table there.
  const other = connectors.find((name) => !CONNECTORS.has(name));
  if (other !== undefined)
    refuse(`A rerun reads Hive, Delta and Iceberg tables only, and this one reads from ${other}.`);
  if (scans.some(({ isPruned }) => isPruned)) {
    throw new Inconclusive("reference_pruned", "The plan shows that the reference would still push a filter down.");
  }
  const alwaysPruned = connectors.flatMap((name) => CONNECTORS.get(name) || []);
  const fixed = (await pinIceberg(cluster, written, scans, snapshot)) ?? { query: written, plan, snapshot: null };
  return new TrinoRerun(cluster, source, { ...fixed, engineVersion, alwaysPruned });
}

function parse(sql: string): Level {
  const query = outline(sql, "trino");
  const called = callsIn(query).map(({ name }) => name.toLowerCase());
  // A table function can pass any statement through to another database, and runs while the query is analysed.
  if (called.includes("table")) refuse("A rerun may not call a table function.");
  if (called.some((name) => name.startsWith("ai_"))) refuse("A rerun may not send rows to a language model.");
  for (const level of levelsOf(query)) {
    if (has(level, "with function", "with session")) refuse("A rerun may not define functions or change its session.");
    if (level.some(({ text }) => /^(e'|\$)/i.test(text))) refuse("The query has a string that cannot be vetted.");
  }
  return query;
}

function homeOf(context: unknown): Home {
  const read = (key: keyof Home): string | undefined => {
    const value = isRecord(context) ? context[key] : undefined;
    if (value === undefined || value === null) return undefined;
    if (typeof value === "string" && /^[ -~]*$/.test(value)) return value;
    throw new Inconclusive("context_differs", `The application's ${key} cannot be restored.`);
  };
  return { catalog: read("catalog"), schema: read("schema"), timeZone: read("timeZone") };
}

/** Asking costs a query, so the answer is kept until a catalogue is missing from it. */
async function connectorsOf(scans: Scan[], cluster: Cluster, source: Source): Promise<string[]> {
  const url = reveal(source.url);
  if (scans.some(({ catalog }) => known?.url !== url || !known.connectors.has(catalog))) {
    const rows = await cluster.rows<[string, string]>(
      "SELECT catalog_name, connector_name FROM system.metadata.catalogs",
    );
    known = { url, connectors: new Map(rows) };
  }
  return [...new Set(scans.map(({ catalog }) => known?.connectors.get(catalog) ?? catalog))].sort();
}

/** To the snapshots that the application read if they are still there, and otherwise to the latest. */
async function pinIceberg(
  cluster: Cluster,
  written: Level,
  scans: Scan[],
  wanted?: string,
): Promise<Pick<Prepared, "query" | "plan" | "snapshot"> | undefined> {
  const latest = new Map(scans.flatMap(({ table, snapshotId }) => (snapshotId ? [[table, snapshotId]] : [])));
  const asRead = [...readSnapshot(wanted).versions].filter(([table]) => latest.has(table));
  for (const snapshots of asRead.length > 0 ? [new Map([...latest, ...asRead]), latest] : [latest]) {
    const { query, tables } = pinned(written, snapshots, cluster.home);
    if (tables.size === 0) return undefined;
    // An old snapshot may have expired, or lack a column that the query names.
    const plan: Step[] | undefined = await planOf(cluster, print(query)).catch((error) =>
      error instanceof EngineOutage ? Promise.reject(error) : undefined,
    );
    if (!plan) continue;
    const isWhole = scansIn(plan).every(
      ({ table, snapshotId }) => tables.has(table) && snapshotId === snapshots.get(table),
    );
    const versions = new Map(
      [...snapshots].map(([table, version]) => [table, { format: "iceberg" as const, version }]),
    );
    return { query, plan, snapshot: isWhole ? snapshotOfTables(versions) : null };
  }
  return undefined;
}
