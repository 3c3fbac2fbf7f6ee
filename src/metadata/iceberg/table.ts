import { hash } from "node:crypto";
import type { AuditNotes, Unchecked } from "../../core/finding.js";
import { remember } from "../../core/remember.js";
import { Notebook, noNotes } from "../auditor/notebook.js";
import { byPath, reportName } from "../files/location.js";
import { findFiles } from "../files/storage.js";
import type { DataFile, Inspection, LayoutChange } from "../files/table.js";
import { aboutFile, notFound } from "../tables/locate.js";
import { deletesAmong, type Located } from "./deletes.js";
import type { ManifestEntry } from "./manifests.js";
import { findSnapshot, type Metadata, NO_SNAPSHOT, readMetadata, specOf } from "./metadata.js";
import { type BoundSpec, bindSpec, partitionOf } from "./partitions.js";
import { type Manifest, pathIn, readManifests } from "./read-snapshot.js";
import { POSITIONS, schemaOf } from "./schema.js";
import { judgeSummaries } from "./summaries.js";

type Live = Located & { log: string; writer: string | null };

export async function inspect(path: string, version?: string): Promise<Inspection> {
  const { root, metadata: table } = await readMetadata(path);
  const snapshot = findSnapshot(table, version);
  // As in time travel, an older snapshot has the columns of its day.
  const isCurrent = version === undefined || version === table["current-snapshot-id"];
  const schema = schemaOf(table, isCurrent ? undefined : (snapshot?.["schema-id"] ?? undefined));
  const schemaKey = hash("sha256", JSON.stringify(schema), "base64url");
  const specs = new Map<number, BoundSpec>();
  const bound = (id: number): BoundSpec => remember(specs, id, () => bindSpec(specOf(table, id), schema));

  const manifests = snapshot ? await readManifests(root, table, snapshot) : [];
  const { live, gaps } = await locate(root, table, manifests);
  const deletesOf = deletesAmong(live);
  const fileOf = (one: Live): DataFile => {
    const { file, content, metrics, tuple, specId, log, writer } = one;
    const entry = {
      format: "iceberg",
      key: `${one.key}${schemaKey}${specId}`,
      schema,
      log,
      writer,
      metrics,
      tuple,
      spec: one.spec,
    } as const;
    if (content !== "data") {
      return {
        ...file,
        entry: { ...entry, schema: content === "positions" ? POSITIONS : schema, spec: [], isOfDeletes: true },
      };
    }
    return { ...file, partition: partitionOf(tuple, bound(specId)), deletes: deletesOf(one), entry };
  };
  const filesOf = (isData: boolean): DataFile[] =>
    live
      .filter(({ content, format }) => (content === "data") === isData && format === "PARQUET")
      .map(fileOf)
      .sort(byPath);
  const listing = { root, version: snapshot?.["snapshot-id"] ?? NO_SNAPSHOT, schema, files: filesOf(true) };
  return {
    format: "iceberg",
    ...listing,
    deleteFiles: filesOf(false),
    gaps,
    notes: await judgeList(root, manifests, bound),
  };
}

async function locate(
  root: string,
  table: Metadata,
  manifests: Manifest[],
): Promise<{ live: Live[]; gaps: Unchecked[] }> {
  const pathOf = ({ uri }: ManifestEntry): string => pathIn(root, table, uri);
  const found = await findFiles(
    manifests.flatMap(({ entries }) => entries.map(pathOf)),
    root,
  );
  const writers = new Map(table.snapshots?.map((one) => [one["snapshot-id"], writerOf(one.summary ?? {})]));
  const [live, gaps]: [Live[], Unchecked[]] = [[], []];
  for (const { file: manifest, specId, entries, listed } of manifests) {
    const inherited = { specId, spec: specOf(table, specId), log: reportName(root, manifest.path) };
    for (const entry of entries) {
      const path = pathOf(entry);
      const file = found.get(path);
      const isVector = entry.format === "PUFFIN" && entry.content === "positions";
      if (entry.isEncrypted) gaps.push(aboutFile(root, path, "encrypted", "the file is encrypted"));
      else if (!entry.content || (entry.format !== "PARQUET" && !isVector)) {
        gaps.push(
          aboutFile(root, path, "unsupported", `Iceberg files in the format ${entry.format} are not supported`),
        );
      } else if (!file) gaps.push(notFound(root, path));
      else {
        const writer = writers.get(String(entry.snapshotId ?? listed?.snapshotId)) ?? null;
        live.push({ ...entry, ...inherited, sequence: entry.sequence ?? listed?.sequence ?? 0, file, writer });
      }
    }
  }
  return { live, gaps };
}

async function judgeList(
  root: string,
  manifests: Manifest[],
  bound: (specId: number) => BoundSpec,
): Promise<AuditNotes> {
  const notes = noNotes();
  for (const { file, specId, entries, listed } of manifests) {
    if (!listed) continue;
    const log = reportName(root, listed.list.path);
    // Each commit writes a new list, so the manifest is what a finding is known by.
    const origin = { file: reportName(root, file.path), log, row_group: null, created_by: null, firstRow: 0 };
    await judgeSummaries(listed, entries, bound(specId).fields, (column) => new Notebook(notes, { ...origin, column }));
  }
  for (const { declared, column } of [...new Set(manifests.map(({ specId }) => specId))].flatMap(
    (id) => bound(id).unknown,
  )) {
    notes.unchecked.push({
      ...aboutFile(root, root, "unsupported", `the partition transform ${declared} is not supported`),
      column,
    });
  }
  return notes;
}

function writerOf(summary: Record<string, unknown>): string | null {
  return (
    [summary["engine-name"], summary["engine-version"], summary["iceberg-version"]].filter(Boolean).join(" ") || null
  );
}

/** A `replace` that adds no data file has only rewritten manifests or deletes. */
export async function layoutChanges(path: string): Promise<LayoutChange[]> {
  const { metadata: table } = await readMetadata(path);
  const unvisited = new Map(table.snapshots?.map((one) => [one["snapshot-id"], one]));
  const changes: LayoutChange[] = [];
  for (
    let snapshot = findSnapshot(table, undefined);
    snapshot;
    snapshot = unvisited.get(snapshot["parent-snapshot-id"] ?? "")
  ) {
    const { "snapshot-id": version, "timestamp-ms": at, summary } = snapshot;
    unvisited.delete(version);
    if (summary?.operation === "replace" && Number(summary["added-data-files"]) > 0) {
      changes.unshift({ version, at: new Date(at), operation: "OPTIMIZE" });
    }
  }
  return changes;
}
