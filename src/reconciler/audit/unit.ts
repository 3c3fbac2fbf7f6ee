import { hash } from "node:crypto";
import type { AuditNotes } from "../../core/finding.js";
import type { FileVersion } from "../../metadata/files/file-version.js";
import { childOf } from "../../metadata/files/location.js";
import { changedWithin } from "../../metadata/files/snapshot.js";
import { claimsKey, type DataFile } from "../../metadata/files/table.js";
import type { AuditRecord } from "../../store/file-audits.js";

/** Change times move in ticks. A file this fresh could be written again without becoming another version. */
export const SETTLE_MS = 100;
/** An unreadable file may be one that is still being written, until it has been left alone this long. */
export const WRITER_PATIENCE_MS = 600_000;

/** What is audited once: a version of a data file, or of a summary, or the summary's claims about one data file. */
export interface AuditUnit {
  key: string;
  /** Null for a file under a root that a query has read. */
  table: string | null;
  root: string;
  file?: DataFile;
  summary?: FileVersion;
  /** In place of a file to read: what listing a table's log showed of the file `name`. */
  noted?: AuditNotes & { name: string };
}

/** `also` is anything else that the outcome depends on. */
export function unitOf(fields: Omit<AuditUnit, "key">, also = ""): AuditUnit {
  const versions = [fields.summary, fields.file].map((file) => file && claimsKey(file));
  return { ...fields, key: keyOf([...versions, also]) };
}

/** The key of a data file's own unit. */
export function keyOfFile(version: string): string {
  return keyOf([undefined, version, ""]);
}

function keyOf(parts: (string | undefined)[]): string {
  return hash("sha256", parts.join("\n"), "base64url").slice(0, 24);
}

export function wasWrittenWithin({ file, summary }: AuditUnit, milliseconds: number): boolean {
  const versions = [file, summary].filter((version) => version !== undefined);
  return changedWithin(versions, milliseconds);
}

/** Of the file that makes the claims. */
export function pathOf({ root, file, summary, noted }: AuditUnit): string {
  return (summary ?? file)?.path ?? (noted && noted.name !== "." ? childOf(root, noted.name) : root);
}

export function sizeOf({ file, summary }: AuditUnit): number {
  return (file ?? summary)?.size ?? 0;
}

export function recordOf(unit: AuditUnit, notes: AuditNotes, bytes_read: number): AuditRecord {
  const { key, table, file, summary } = unit;
  const { findings, hazards, unchecked } = notes;
  const paths = { path: pathOf(unit), data_path: (summary && file?.path) ?? null };
  return { key, table_name: table, ...paths, bytes_read, findings, hazards, unchecked };
}
