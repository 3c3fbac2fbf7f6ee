import { ANY_COLUMN } from "../../core/columns.js";
import type { Counters } from "../../core/counters.js";
import { messageOf } from "../../core/errors.js";
import { findTable, type Source } from "../../core/source.js";
import { Inconclusive } from "../../core/verdict.js";
import { type FileVersion, isUnchanged, totalSize } from "../../metadata/files/file-version.js";
import { changedWithin, snapshotOf } from "../../metadata/files/snapshot.js";
import { listTable } from "../../metadata/files/table-files.js";
import { rowGroupSizes } from "../../metadata/parquet/footer-facts.js";
import { requireAffordable } from "../affordable.js";
import { EngineFailure, type Rerun, type RerunRequest } from "../engine.js";
import { findCauseInFiles, type Suspects } from "../file-cause.js";
import { ArrowBatch } from "./arrow-batch.js";
import { Bridge } from "./bridge.js";
import { columnsUsed, parseRead, type Read } from "./read.js";

const STILL_BEING_WRITTEN_MS = 5000;
/** PyArrow reads no page index or bloom filter, and both sides believe a Hive folder's name. */
const CLAIMS: Suspects["claims"] = ["min", "max", "null_count", "row_count"];

type Answer = { groups: number; bytes: number | null } | { error: string; stage: "plan" | "scan" };

export async function open({ source, replay }: RerunRequest): Promise<Rerun> {
  const read = vet(replay.sql);
  const { files, root } = await filesOf(read, source);
  const { budget, python = "python3" } = source;
  requireAffordable(totalSize(files), budget);
  const bridge = await Bridge.to(python);
  const request = { files: files.map(({ path }) => path), root, columns: read.columns, filters: read.filters };
  return {
    snapshot: snapshotOf(files),
    engineVersion: bridge.version,
    settings: { filter: "applied after a scan of every row group" },
    ordered: false,
    async run(side, _variant, consume) {
      const asked = {
        read: { ...request, prune: side === "pruned" },
        threads: budget.threads,
        memory: budget.memoryBytes,
      };
      const answer = await bridge.ask<Answer>(asked, (arrow) => consume(new ArrowBatch(arrow)));
      if ("error" in answer) throw failureOf(answer, files);
      const counters = countersOf(answer, files);
      if (side === "pruned" || answer.groups >= (counters.groupsConsidered ?? 0)) return counters;
      throw new Inconclusive("reference_pruned", "The engine's counters show that the reference run skipped data.");
    },
    freedom: async () => ({ ties: "none", floats: false }),
    findCause: () =>
      findCauseInFiles(
        { files, columns: columnsUsed(read)?.flatMap(topLevel) ?? [ANY_COLUMN], claims: CLAIMS },
        source,
      ),
    dataChanged: () => !files.every(isUnchanged),
    close() {},
  };
}

function vet(text: string): Read {
  try {
    return parseRead(text);
  } catch (error) {
    throw new Inconclusive(
      "refused",
      `A rerun on PyArrow is a read of columns under filters, and ${messageOf(error)}.`,
    );
  }
}

async function filesOf({ table: name }: Read, source: Source): Promise<{ files: FileVersion[]; root: string }> {
  const table = findTable(source, name);
  if (!table) {
    const known = Object.keys(source.tables).join(", ") || "none";
    throw new Inconclusive("refused", `The read is not of a table of the source (it has: ${known}).`);
  }
  const { format, files, root } = await listTable(table.path);
  if (format !== "parquet" || root.includes("://")) {
    throw new Inconclusive("not_replayable", "Reruns on PyArrow read local folders of Parquet files only.");
  }
  if (files.length === 0) throw new Inconclusive("data_changed", "The table now has no files.");
  return { files, root };
}

function failureOf({ error, stage }: { error: string; stage: string }, files: FileVersion[]): Inconclusive {
  if (/magic bytes|file size is \d+ bytes/.test(error) && changedWithin(files, STILL_BEING_WRITTEN_MS)) {
    return new Inconclusive("data_changed", "A file has no Parquet footer, and may still be being written.", error);
  }
  if (stage === "scan" || error.includes("Could not open")) return new EngineFailure(error);
  return new Inconclusive(
    "not_replayable",
    "The read names a column that the table lacks, or a value of another type.",
    error,
  );
}

function countersOf({ groups, bytes }: { groups: number; bytes: number | null }, files: FileVersion[]): Counters {
  return {
    groupsConsidered: rowGroupSizes(files, Number.POSITIVE_INFINITY)?.length,
    groupsRead: groups,
    bytesOpened: bytes ?? undefined,
  };
}

/** The audit takes top-level names in lower case. A dot may lead to a field, or be part of the name. */
function topLevel(column: string): string[] {
  return [column, column.replace(/\..*/s, "")].map((name) => name.toLowerCase());
}
