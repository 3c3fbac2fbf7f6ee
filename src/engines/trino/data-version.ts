import { quoteIdentifier } from "../../core/sql/quote.js";
import { keywordAt, type Level, levelsOf, nameOf, print, verbatim } from "../sql/outline.js";
import type { Cluster, Home } from "./cluster.js";
import { planOf, scansIn } from "./plan.js";

const ENDS_FROM = new Set(["select", "where", "group", "having", "window", "order"]);

interface InputPlan {
  inputTableColumnInfos: { table: { catalog: string; schemaTable: { schema: string; table: string } } }[];
}

/** A copy of the query that reads these snapshots of the Iceberg tables that it names, and which tables those are. */
export function pinned(
  original: Level,
  snapshots: Map<string, string>,
  { catalog, schema }: Home,
): { query: Level; tables: Set<string> } {
  const query = structuredClone(original);
  const tables = new Set<string>();
  const levels = levelsOf(query);
  const defined = new Set(
    levels.flatMap((level) =>
      level
        .filter(
          (_, at) =>
            /^(with|recursive|,)$/i.test(level[at - 1]?.text ?? "") &&
            keywordAt(level, 0) === "with" &&
            level.slice(at + 1, at + 4).some(({ inside }) => inside),
        )
        .map(nameOf),
    ),
  );
  for (const level of levels) {
    let isInFrom = false;
    for (let at = 0; at < level.length; at++) {
      const word = keywordAt(level, at);
      isInFrom = word === "from" || (isInFrom && !ENDS_FROM.has(word));
      if (!isInFrom || !(word === "from" || word === "join" || level[at]?.text === ",")) continue;
      const path = [nameOf(level[at + 1])];
      while (level[at + 2 * path.length]?.text === ".") path.push(nameOf(level[at + 2 * path.length + 1]));
      const end = at + 2 * path.length;
      const table = [catalog, schema]
        .slice(0, 3 - path.length)
        .concat(path)
        .join(".")
        .toLowerCase();
      const id = snapshots.get(table);
      if (!id || keywordAt(level, end) === "for" || (path.length === 1 && defined.has(path[0]))) continue;
      level.splice(end, 0, verbatim(`FOR VERSION AS OF ${id} `));
      tables.add(table);
    }
  }
  return { query, tables };
}

/** Changes whenever the data does: the Iceberg snapshots that the query reads, and a digest of each other table's files. */
export async function dataVersion(cluster: Cluster, query: Level): Promise<string> {
  const scans = scansIn(await planOf(cluster, print(query)));
  const versions: unknown[] = scans.map(({ snapshotId }) => snapshotId).sort();
  if (scans.every(({ snapshotId }) => snapshotId)) return JSON.stringify(versions);
  const [[json] = ["{}"]] = await cluster.rows<[string]>(`EXPLAIN (TYPE IO, FORMAT JSON) ${print(query)}`);
  const paths = (JSON.parse(json) as InputPlan).inputTableColumnInfos.map(({ table }) => [
    table.catalog,
    table.schemaTable.schema,
    table.schemaTable.table,
  ]);
  const unversioned = paths.filter(
    (path) => !scans.some(({ table, snapshotId }) => snapshotId && table === path.join(".")),
  );
  for (const table of [...new Set(unversioned.map((path) => path.map(quoteIdentifier).join(".")))].sort()) {
    versions.push(
      await cluster.rows(`SELECT count(*), checksum("$path"), checksum("$file_modified_time") FROM ${table}`),
    );
  }
  return JSON.stringify(versions);
}
