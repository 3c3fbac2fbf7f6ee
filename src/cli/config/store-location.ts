import { resolve } from "node:path";
import { UsageError } from "../../core/errors.js";
import type { StoreLocation } from "../../store/open.js";

export function storeLocation(dataDir: string | undefined): StoreLocation {
  const url = process.env.DATABASE_URL?.trim();
  if (!url) return { folder: resolve(dataDir ?? ".prunewatch") };
  if (dataDir === undefined) return { url };
  throw new UsageError("Both DATABASE_URL and --data-dir name a store. Unset the one, or leave out the other.");
}
