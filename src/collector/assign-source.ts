import { findTable, type Source, tableName } from "../core/source.js";
import type { Obstacle, Span } from "../core/span.js";
import { TupleMap } from "../core/tuple-map.js";
import { ENGINES } from "../engines/registry.js";
import { baseOf } from "../metadata/files/given-path.js";
import { escapeGlob } from "../metadata/files/glob.js";
import { isUnder } from "../metadata/files/source-files.js";
import { readSnapshot } from "../metadata/files/table-snapshot.js";

const TABLE_REFERENCE = /\b(?:from|join) (?:(?:"[^"]*"|[\p{L}\w]+)\.){0,2}(?:"([^"]*)"|([\p{L}\w]+))/gu;

const MAX_REMEMBERED = 10_000;
const MAX_REMEMBERED_PATHS_LENGTH = 4096;

interface Assignment {
  source?: Source;
  /** As the configuration spells it. */
  table?: string;
  obstacle?: Obstacle;
}

/** Gives spans their source and table. It decides once for all spans that are alike. */
export class SourceAssigner {
  private readonly assignments = new TupleMap<(string | undefined)[], Assignment>(MAX_REMEMBERED);

  constructor(private readonly sources: Map<string, Source>) {}

  assign(span: Span): void {
    const { source: named, system, namespace, table: given, snapshotPaths } = span;
    const paths = given ? "" : (snapshotPaths?.join("\0") ?? "");
    const key = [named, system, namespace, given, paths, given ? "" : span.normalisedText];
    const { source, table, obstacle } =
      paths.length > MAX_REMEMBERED_PATHS_LENGTH
        ? assignmentOf(span, this.sources)
        : (this.assignments.get(key) ?? this.assignments.set(key, assignmentOf(span, this.sources)));
    if (!source) {
      span.replay = undefined;
      span.obstacle = obstacle;
      return;
    }
    span.source = source.name;
    span.table = table;
    // A table's version says which files were read, with no paths.
    if (!snapshotPaths && span.snapshot && readSnapshot(span.snapshot).versions.size > 0) span.snapshotPaths = [];
  }
}

function assignmentOf(span: Span, sources: Map<string, Source>): Assignment {
  const matches = [...sources.values()].filter((source) => fits(source, span));
  const withTable = matches.filter((source) => findTable(source, span.table ?? ""));
  const [source, another] = withTable.length > 0 ? withTable : matches;
  if (!source || another)
    return { obstacle: { reason: "no_source", detail: whyNoSource(span, another !== undefined) } };
  const table = span.table
    ? (tableName(source, span.table) ?? span.table)
    : (tableAt(span.snapshotPaths, source) ?? tableIn(span.normalisedText, source));
  return { source, table };
}

/** For a query that names files and no view: the configured table that holds them all. */
function tableAt(paths: string[] | undefined, { tables }: Source): string | undefined {
  if (!paths?.length) return undefined;
  const holdsAll = (base: string): boolean => paths.every((path) => isUnder(path, [base, escapeGlob(base)]));
  return Object.entries(tables).find(([, table]) => holdsAll(baseOf(table.path)))?.[0];
}

/** For a stock span, which seldom names its table: the first configured one after a FROM or JOIN. */
function tableIn(normalisedText: string | undefined, source: Source): string | undefined {
  for (const [, quoted, bare] of normalisedText?.matchAll(TABLE_REFERENCE) ?? []) {
    const name = tableName(source, quoted ?? bare ?? "");
    if (name) return name;
  }
  return undefined;
}

function fits(source: Source, { source: named, system, namespace }: Span): boolean {
  if (system !== undefined && system !== ENGINES[source.engine].system) return false;
  if (named !== undefined) return named === source.name;
  if (namespace === undefined) return source.namespace === undefined;
  const wanted = source.namespace ?? source.urlNamespace ?? namespace;
  // OpenTelemetry's conventions join a database and its schema with a bar.
  return `${namespace}|`.startsWith(`${wanted}|`);
}

function whyNoSource({ source, system = "any engine", namespace }: Span, isAmbiguous: boolean): string {
  if (isAmbiguous) return "Several sources fit. Set prunewatch.source on the span, or a namespace on each source.";
  if (source !== undefined) return `The configuration has no source named ${source} for ${system}.`;
  return `The configuration has no source for ${system}${namespace ? ` and namespace ${namespace}` : ""}.`;
}
