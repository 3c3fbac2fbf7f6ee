import { join } from "node:path";
import { remember } from "../../../core/remember.js";
import type { Replay } from "../../../core/replay.js";
import type { Source } from "../../../core/source.js";
import { Inconclusive } from "../../../core/verdict.js";
import { escapeGlob } from "../../../metadata/files/glob.js";
import { findSnapshot, snapshotOf } from "../../../metadata/files/snapshot.js";
import { SourceFiles } from "../../../metadata/files/source-files.js";
import type { Footers } from "../../../metadata/layout/footers.js";
import { contextOf } from "../prepare.js";
import { descendants, type Node } from "../sql/ast.js";
import { string } from "../sql/build.js";
import { expand } from "../sql/expand.js";
import { guard } from "../sql/guard.js";
import { Names } from "../sql/names.js";
import { pathsOf, patternOf, scansOf } from "../sql/scans.js";
import { deskFor } from "../workbench.js";
import { viewOfCopy } from "./original.js";

const PHYSICAL_COLUMNS = new Set(["filename", "file_index", "file_row_number"]);

/** A recorded query that can be run on a copy of the table. */
export interface TrialQuery {
  recorded: Replay;
  /** Lower-case names that it filters or joins on. Some may not be the table's. */
  filtered: Set<string>;
  /** The same query, with the table's files replaced by those in a folder. It is vetted like any other when it runs. */
  on(folder: string): Promise<Replay>;
}

export class TrialQueries {
  private readonly sourceFiles: SourceFiles;
  private readonly paths: Set<string>;
  private readonly verdicts = new Map<string, Promise<boolean>>();

  constructor(
    source: Source,
    private readonly table: string,
    private readonly footers: Footers,
  ) {
    this.sourceFiles = new SourceFiles(source);
    this.paths = new Set(footers.files.map(({ path }) => path));
  }

  /** Undefined for a query that does not read the table. Throws `Inconclusive` for one that no copy could answer. */
  async prepare(recorded: Replay): Promise<TrialQuery | undefined> {
    const context = await contextOf({ replay: recorded });
    const { parser } = await deskFor(context.settings);
    const { query, tables } = await expand(recorded.sql, new Names(context.definitions, context), parser);
    guard(query);
    const scans: Node[] = [];
    for (const scan of scansOf(query)) {
      const patterns = pathsOf(scan, recorded.parameters ?? []).map((path) => patternOf(path, context.folder));
      if (await remember(this.verdicts, patterns.join("\0"), () => this.isTable(patterns))) scans.push(scan);
    }
    const isNamed = ({ qualified_name }: Node): boolean =>
      qualified_name?.path?.at(-1)?.toLowerCase() === this.table.toLowerCase();
    if (scans.length === 0 && !tables.some(isNamed)) return undefined;
    if (namesIn(query).some((name) => PHYSICAL_COLUMNS.has(name) && !this.footers.columnsNamed(name)[0])) {
      throw new Inconclusive("not_replayable", "The query reads file names or row numbers, which any rewrite changes.");
    }
    const on = async (folder: string): Promise<Replay> => {
      const pattern = join(escapeGlob(folder), "**", "*.parquet");
      for (const scan of scans) scan.function?.arguments?.splice(0, 1, { expression: string(pattern) });
      const sql = await (await deskFor(context.settings)).parser.print(query);
      const view = viewOfCopy(this.footers, pattern);
      const { database, schema } = context;
      const definitions = view ? [{ kind: "view", name: this.table, database, schema, sql: view }] : [];
      return { sql, parameters: recorded.parameters, context: { ...context, definitions } };
    };
    return { recorded, filtered: filteredIn(query), on };
  }

  private async isTable(patterns: string[]): Promise<boolean> {
    const files = (await Promise.all(patterns.map((pattern) => this.sourceFiles.list(pattern)))).flat();
    if (!files.some(({ path }) => this.paths.has(path))) return false;
    if (findSnapshot(snapshotOf(this.footers.files), files)) return true;
    throw new Inconclusive(
      "not_replayable",
      "The query names some of the table's files, and not the table as a whole.",
    );
  }
}

function namesIn(node: Node): string[] {
  return descendants(node).flatMap(({ column_names = [] }) => column_names.map((name) => name.toLowerCase()));
}

/** A name that a view or subquery gives stands for the columns that it is made of. */
function filteredIn(query: Node): Set<string> {
  const nodes = descendants(query);
  const conditions = nodes.flatMap(({ where_clause, condition }) => where_clause ?? condition ?? []);
  const joinedOn = nodes.flatMap(({ using_columns = [] }) => using_columns.map((name) => name.toLowerCase()));
  const names = new Set([...conditions.flatMap(namesIn), ...joinedOn]);
  const items = nodes.flatMap(({ select_list = [] }) => select_list);
  for (const name of names) {
    for (const inner of items.filter(({ alias }) => alias?.toLowerCase() === name).flatMap(namesIn)) names.add(inner);
  }
  return names;
}
