import type { AuditNotes, ClaimKind, Finding, HazardName, Place, Unchecked, UncheckedCause } from "../core/finding.js";

const REWRITE = "Rewrite the file with a correct writer, from a read of all its rows with no filter.";

const REMEDIES: Record<ClaimKind, string> = {
  min: `Filters on this column can skip this row. ${REWRITE}`,
  max: `Filters on this column can skip this row. ${REWRITE}`,
  null_count: `Counts and tests for null or NaN can be wrong. ${REWRITE}`,
  row_count: `Readers disagree on which rows there are. ${REWRITE}`,
  page_index: `Turn off page-index filtering in your readers for now. ${REWRITE}`,
  bloom_filter: `Equality filters can skip this row. Turn off bloom filters in your readers for now. ${REWRITE}`,
  dictionary: `Spark and Trino skip a row group whose dictionary has no match, and can lose this row. ${REWRITE}`,
  partition: "Filters on this column go by the folder name. Move the rows to their own partition, or correct them.",
  index: "Rebuild the index. If it is wrong again, the engine misreads it, or its expression now gives other values.",
  cache: "Repair what put it there, and then drop the cache.",
  constraint: "Move or correct the rows. If the claim is on an expression, find out why that now gives other values.",
};

const SUMMARY_REMEDY =
  "Readers that plan from the summary can lose rows. Delete it, or write it again from the data files.";

const LOG_REMEDY =
  "Engines skip whole files on the table's word. Rewrite the file through the table, with a correct writer.";

const HAZARD_REMEDIES: Record<HazardName, string> = {
  nan_outside_bounds:
    "Engines that sort NaN last, or test with <>, can skip this row. Store null instead, or write no statistics for the column.",
  nan_bound: "Readers that compare with it can skip rows. Rewrite the file with a current writer.",
  truncated_max:
    "The protocol allows it, but readers take it for a bound and can skip this row. Rewrite the file with a current writer.",
  partition_folder:
    "Delta readers go by the log. If the folder is right, the rows have the wrong value: write them again.",
  inexact_bound: "Engines that answer min() or max() from the footer return it. Rewrite the file.",
  unordered_bounds: "Readers must ignore INT96 bounds, and some do not. Rewrite the column as an INT64 timestamp.",
  boolean_bloom_filter: "DataFusion can miss rows on IN filters. Rewrite the column without a bloom filter.",
  float16_bloom_filter: "DuckDB can miss rows on equality filters. Rewrite the column without a bloom filter.",
};

const UNCHECKED_REMEDIES: Record<UncheckedCause, string> = {
  truncated: "Audit again when its writer has finished. If it has, restore the file.",
  changed: "Audit again when its writer has finished.",
  missing: "Restore it. If this is an old version, its files may have been vacuumed.",
  io_error: "Make the file readable, and audit again.",
  unavailable: "Check the endpoint and the credentials, and audit again.",
  not_parquet: "Move it out of the table, or give a glob that leaves it out.",
  corrupt: "Restore the file, or write it again from its source.",
  encrypted: "Audit a decrypted copy.",
  unsupported: "Check the queries that use it with `prunewatch check`.",
  too_large: "If the file is not damaged, rewrite it with smaller pages and row groups.",
};

/** One paragraph for each note, in the manner of compiler errors, and at most `limit` of each sort. Empty without notes. */
export function describeNotes(notes: Partial<AuditNotes>, limit = 20): string[][] {
  const section = <Note>(name: string, all: Note[] = [], render: (note: Note) => string[]): string[][] => [
    ...all.slice(0, limit).map(render),
    ...(all.length > limit ? [[`... and ${all.length - limit} more ${name}; --json lists them all.`]] : []),
  ];
  return [
    ...section("findings", notes.findings, (finding) =>
      renderClaim(`error[${finding.kind}]`, finding, remedyFor(finding)),
    ),
    ...section("hazards", notes.hazards, (hazard) =>
      renderClaim(`hazard[${hazard.hazard}]`, hazard, HAZARD_REMEDIES[hazard.hazard]),
    ),
    ...section("unchecked", notes.unchecked, renderUnchecked),
  ];
}

function remedyFor({ file, kind, log }: Finding): string {
  if (log) return LOG_REMEDY;
  return /(^|\/)_metadata$/.test(file) ? SUMMARY_REMEDY : REMEDIES[kind];
}

function renderClaim(label: string, finding: Finding, remedy: string): string[] {
  const { claimed, actual, row, page, data_file, log, created_by } = finding;
  return block(
    `${label}: ${finding.message}`,
    page === undefined ? placeOf(finding) : `${placeOf(finding)}, page ${page}`,
    {
      claimed: visible(claimed),
      actual: row === null ? visible(actual) : `${visible(actual)}  (row ${row} of ${data_file ?? "the file"})`,
      ...(log && { "stated in": log }),
      writer: created_by ?? "not recorded",
      help: remedy,
    },
  );
}

function renderUnchecked(unchecked: Unchecked): string[] {
  const { cause, message } = unchecked;
  return block(`unchecked[${cause}]: ${message}`, placeOf(unchecked), { help: UNCHECKED_REMEDIES[cause] });
}

function block(headline: string, place: string, details: Record<string, string>): string[] {
  const lines = Object.entries(details).map(([label, text]) => `${label.padStart(11)}: ${text}`);
  return [headline, `  --> ${place}`, ...lines];
}

export function placeOf({ file, row_group, column, data_file }: Place): string {
  const parts = [data_file ? `${file} (about ${data_file})` : file];
  if (row_group !== null) parts.push(`row group ${row_group}`);
  if (column !== null) parts.push(`column ${column}`);
  return parts.join(", ");
}

function visible(value: string): string {
  return value === "" || value !== value.trim() ? `"${value}"` : value;
}
