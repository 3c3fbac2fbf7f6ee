import { hash } from "node:crypto";
import type { AuditNotes } from "../../core/finding.js";
import { type FileVersion, versionKey } from "../../metadata/files/file-version.js";
import { changedWithin } from "../../metadata/files/snapshot.js";
import type { AuditRecord } from "../../store/file-audits.js";

/** What is audited once: a version of a data file, or of a summary, or the summary's claims about one data file. */
export interface AuditUnit {
  key: string;
  /** Null for a file under a root that a query has read. */
  table: string | null;
  root: string;
  file?: FileVersion;
  summary?: FileVersion;
}

/** `also` is anything else that the outcome depends on. */
export function unitOf(fields: Omit<AuditUnit, "key">, also = ""): AuditUnit {
  const versions = [fields.summary, fields.file].map((file) => file && versionKey(file));
  return { ...fields, key: hash("sha256", [...versions, also].join("\n"), "base64url").slice(0, 24) };
}

export function wasWrittenWithin({ file, summary }: AuditUnit, milliseconds: number): boolean {
  const versions = [file, summary].filter((version) => version !== undefined);
  return changedWithin(versions, milliseconds);
}

export function sizeOf({ file, summary }: AuditUnit): number {
  return (file ?? summary)?.size ?? 0;
}

export function recordOf({ key, table, file, summary }: AuditUnit, notes: AuditNotes, bytes_read: number): AuditRecord {
  const { findings, hazards, unchecked } = notes;
  const paths = { path: (summary ?? file)?.path ?? "", data_path: (summary && file?.path) ?? null };
  return { key, table_name: table, ...paths, bytes_read, findings, hazards, unchecked };
}
