import { hash } from "node:crypto";
import type { Unchecked } from "../../core/finding.js";
import { isRecord } from "../../core/json.js";
import { noNotes } from "../auditor/notebook.js";
import { byPath } from "../files/location.js";
import { findFiles } from "../files/storage.js";
import type { DataFile, Inspection, LayoutChange } from "../files/table.js";
import { aboutFile, notFound } from "../tables/locate.js";
import { LogCache } from "../tables/log-cache.js";
import { type Add, parseActions } from "./actions.js";
import { partitionOf } from "./claims.js";
import { listLog, type Segment, segmentAt } from "./log-files.js";
import { replay, type State, vectorId } from "./replay.js";
import { type DeltaSchema, requireSupported, schemaOf } from "./schema.js";
import { placeOfVector } from "./vector-descriptor.js";

const COMMITS_SEARCHED = 200;

export async function inspect(root: string, version?: string): Promise<Inspection> {
  const segment = segmentAt(await listLog(root), version);
  const state = await replay(root, segment);
  requireSupported(state.protocol, state.metaData);
  const schema = schemaOf(state.protocol, state.metaData);
  const schemaKey = hash("sha256", JSON.stringify(schema));
  const live = state.files.map((file) => ({
    ...file,
    vector: file.add.deletionVector && placeOfVector(root, file.add.deletionVector),
  }));
  const vectorPaths = live.flatMap(({ vector }) => (vector && "path" in vector ? vector.path : []));
  const found = await findFiles([...live.map(({ path }) => path), ...vectorPaths], root);

  const gaps: Unchecked[] = [];
  const files = live.flatMap(({ path, add, vector: place, log, writer }): DataFile[] => {
    const file = found.get(path);
    const vectorFile = place && "path" in place ? found.get(place.path) : undefined;
    const vector = place && ("bytes" in place ? place : vectorFile && { ...place, file: vectorFile });
    if (!file || (place && !vector)) {
      gaps.push(notFound(root, file && place && "path" in place ? place.path : path));
      return [];
    }
    const entry = { format: "delta", key: keyOf(add, schemaKey), schema, log, writer, add } as const;
    const deletes = vector ? { key: vectorId(add), vector } : undefined;
    return [{ ...file, partition: partitionOf(add, schema), deletes, entry }];
  });
  const notes = { ...noNotes(), unchecked: uncheckedIn(root, segment, state, schema) };
  return { format: "delta", root, version: String(segment.version), schema, files: files.sort(byPath), gaps, notes };
}

/** A checkpoint that copies a file's claims unchanged must not cost another audit of it. */
function keyOf(
  { stats, stats_parsed, partitionValues, partitionValues_parsed, ...file }: Add,
  schemaKey: string,
): string {
  const claims = [
    schemaKey,
    stats,
    stats_parsed,
    partitionValues ?? {},
    partitionValues_parsed,
    vectorId(file),
    file.deletionVector?.cardinality,
  ];
  // Writers fill the parsed statistics of a column that came later with nulls.
  const text = JSON.stringify(claims, (_, value) => (typeof value === "bigint" ? String(value) : (value ?? undefined)));
  return hash("sha256", text, "base64url");
}

function uncheckedIn(root: string, { compactions }: Segment, { protocol }: State, schema: DeltaSchema): Unchecked[] {
  const unsupported = (what: string, path = root): Unchecked =>
    aboutFile(root, path, "unsupported", `${what} not checked`);
  return [
    ...compactions.map(({ path }) => unsupported("the copy of the statistics in a log compaction file is", path)),
    ...schema.generatedPartitions.map((column) => ({
      ...unsupported("table feature generatedColumns: that a partition follows from its expression is"),
      column,
    })),
    ...(protocol.writerFeatures ?? [])
      .filter((name) => name.startsWith("collations"))
      .map((name) => unsupported(`table feature ${name}: bounds under a collation are`)),
  ];
}

/** A checkpoint keeps no history, so the commits are read on their own. */
const history = new LogCache(async (bytes, file) => {
  const info = (await parseActions(bytes, file)).find(({ commitInfo }) => commitInfo)?.commitInfo;
  if (info?.operation !== "OPTIMIZE") return [];
  const { zOrderBy, clusterBy } = isRecord(info.operationParameters) ? info.operationParameters : {};
  const clause = (words: string, names: unknown): string => {
    const columns = String(names ?? "")
      .replace(/[[\]"]/g, "")
      .replaceAll(",", ", ");
    return columns && ` ${words} (${columns})`;
  };
  const at = new Date(Number(info.inCommitTimestamp ?? info.timestamp) || Number(file.changedNs / 1_000_000n));
  return [{ at, operation: `OPTIMIZE${clause("ZORDER BY", zOrderBy)}${clause("CLUSTER BY", clusterBy)}` }];
});

export async function layoutChanges(root: string): Promise<LayoutChange[]> {
  const commits = [...(await listLog(root)).commits].slice(-COMMITS_SEARCHED);
  const changes = await history.read(
    root,
    commits.map(([, file]) => file),
  );
  return commits.flatMap(
    ([version], index) => changes[index]?.map((change) => ({ version: String(version), ...change })) ?? [],
  );
}
