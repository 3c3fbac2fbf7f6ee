import { hash } from "node:crypto";
import { remember } from "../../core/remember.js";
import { type FileVersion, versionKey } from "../files/file-version.js";
import type { Deletes } from "../files/table.js";
import { type ManifestEntry, textOf } from "./manifests.js";
import type { SpecField } from "./metadata.js";
import { FILE_PATH_ID } from "./schema.js";

/** A live entry, with what it inherits from its manifest. */
export interface Located extends ManifestEntry {
  sequence: number;
  specId: number;
  spec: SpecField[];
  file: FileVersion;
}

const EVERYWHERE = "*";

/** Gives each data file the deletes that apply to it, by the rules of the specification's Scan Planning. */
export function deletesAmong(entries: Located[]): (data: Located) => Deletes | undefined {
  const byScope = new Map<string, Located[]>();
  for (const entry of entries) if (entry.content !== "data") remember(byScope, scopeOf(entry), () => []).push(entry);

  return (data) => {
    if (byScope.size === 0) return undefined;
    const applying = [EVERYWHERE, partitionOf(data), `${partitionOf(data)}\n${data.uri}`]
      .flatMap((scope) => byScope.get(scope) ?? [])
      .filter(({ content, sequence }) =>
        content === "positions" ? data.sequence <= sequence : data.sequence < sequence,
      );
    if (applying.length === 0) return undefined;
    const vector = applying.find(({ format }) => format === "PUFFIN");
    const filesOf = (kind: Located["content"]): Located[] => applying.filter(({ content }) => content === kind);
    const versions = applying.map(({ file, blob }) => `${versionKey(file)}@${blob.offset}`).sort();
    return {
      key: hash("sha256", versions.join("\n"), "base64url"),
      vector: vector && { file: vector.file, ...vector.blob },
      // A vector holds all that older position deletes did.
      positions: vector ? undefined : { target: data.uri, files: filesOf("positions").map(({ file }) => file) },
      equalities: filesOf("equalities").map(({ file, equalityIds }) => ({ file, ids: equalityIds })),
    };
  };
}

function scopeOf(entry: Located): string {
  if (entry.content === "equalities")
    return entry.spec.every(({ transform }) => transform === "void") ? EVERYWHERE : partitionOf(entry);
  // As in Java, equal bounds on `file_path` name the one data file too. The audit holds them against the rows.
  const [lower, upper] = [entry.metrics.lower, entry.metrics.upper].map((bounds) =>
    Buffer.from(bounds.get(FILE_PATH_ID) ?? []).toString(),
  );
  const target = entry.target ?? (lower === upper ? lower : "");
  return target ? `${partitionOf(entry)}\n${target}` : partitionOf(entry);
}

function partitionOf({ specId, tuple }: Located): string {
  return textOf([specId, tuple]);
}
