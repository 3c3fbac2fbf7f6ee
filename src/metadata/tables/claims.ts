import type { FileClaims } from "../auditor/file-claims.js";
import { deltaClaims } from "../delta/claims.js";
import type { DataFile } from "../files/table.js";
import { icebergClaims } from "../iceberg/claims.js";

/** Entries stay as their format wrote them until here, since most listings need none of their statistics. */
export function claimsOf(entry: NonNullable<DataFile["entry"]>): FileClaims {
  return entry.format === "delta" ? deltaClaims(entry) : icebergClaims(entry);
}
