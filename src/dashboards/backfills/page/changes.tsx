import type { JSX } from "hono/jsx/jsx-runtime";
import { count } from "../../../core/format.js";
import { Card, Empty } from "../../console/parts.js";
import { column } from "../../panels/panel.js";
import type { Report } from "../report.js";
import { changedPartitions, isAppend, PARTITION_CHANGES, partitionName } from "../wording.js";
import { Rows } from "./parts.js";

const TOTALS = [
  column("what", "Measured", "text"),
  column("files", "Files", "count"),
  column("bytes", "Size", "bytes"),
  column("rows", "Rows", "count"),
  column("checksum", "Checksum", "code"),
];

const PARTITIONS = [
  column("partition", "Partition", "code"),
  column("change", "Change", "text"),
  column("files", "Files", "text"),
  column("before", "Rows before", "count"),
  column("after", "Rows after", "count"),
  column("appended", "Appended", "count"),
  column("checksum", "Checksum", "code"),
];

export const FILES = [
  column("path", "File", "code"),
  column("change", "Change", "text"),
  column("rows", "Rows", "count"),
  column("bytes", "Size", "bytes"),
];

const COLUMNS = [
  column("column", "Column", "code"),
  column("before", "Type before", "text"),
  column("after", "Type after", "text"),
];

const short = (checksum: string | null): string => checksum?.slice(3, 11) ?? "?";

export function WhatChanged({ report }: { report: Report }): JSX.Element {
  const { before, after, partitions, columns } = report;
  const measures = {
    "The table before": before,
    "The table after": after,
    "Without the appends": report.files.some(isAppend) && after?.without_appends,
    "Outside --where, before": before.outside,
    "Outside --where, after": after?.outside,
  };
  const totals = Object.entries(measures).flatMap(([what, measure]) => {
    if (!measure) return [];
    const size = "files" in measure ? { files: measure.files, bytes: measure.bytes } : undefined;
    return { what, ...size, rows: measure.rows, checksum: measure.checksum };
  });
  const changed = changedPartitions(report).map(({ partition, change, before, after, appended }) => ({
    ...{
      partition: partitionName(partition),
      change: PARTITION_CHANGES[change],
      files: change === "appended" ? null : `${before.files} → ${after.files}`,
    },
    ...{ before: before.rows, after: after.rows, appended: appended.files > 0 ? appended.rows : null },
    checksum:
      change === "appended"
        ? null
        : before.checksum === after.checksum
          ? short(after.checksum)
          : `${short(before.checksum)} → ${short(after.checksum)}`,
  }));
  const untouched = partitions.length - changed.length;
  return (
    <Card
      title={after ? "What changed" : "The table at the beginning"}
      description="Rows were counted and checksummed with pruning off. The order of rows and columns does not matter."
    >
      <Rows columns={TOTALS} rows={totals} />
      <Rows columns={PARTITIONS} rows={changed} />
      {after && changed.length === 0 && <Empty>No file changed.</Empty>}
      {changed.length > 0 && untouched > 0 && (
        <p class="note">No file changed in {count(untouched, "other partition")}.</p>
      )}
      <Rows columns={COLUMNS} rows={columns.map((change) => ({ ...change }))} />
    </Card>
  );
}

export function ChangedFiles({ report: { files } }: { report: Report }): JSX.Element {
  const rows = (areAppends: boolean) =>
    files.filter((file) => isAppend(file) === areAppends).map((file) => ({ ...file }));
  return (
    <>
      {rows(true).length > 0 && (
        <Card
          title="Appended meanwhile"
          description="These are kept apart from the backfill. An absorbed one was then compacted by it."
        >
          <Rows columns={FILES} rows={rows(true)} />
        </Card>
      )}
      {rows(false).length > 0 && (
        <Card title="The backfill's files">
          <Rows columns={FILES} rows={rows(false)} />
        </Card>
      )}
    </>
  );
}
