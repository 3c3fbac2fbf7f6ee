import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { crc32 } from "node:zlib";
import { writeColumns } from "./parquet.js";

const Z85 = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#";

export const logPath = (root, version, suffix = "json") =>
  join(root, "_delta_log", `${String(version).padStart(20, "0")}.${suffix}`);

export function commit(root, version, actions, suffix?) {
  mkdirSync(join(root, "_delta_log"), { recursive: true });
  writeFileSync(logPath(root, version, suffix), actions.map((action) => JSON.stringify(action)).join("\n"));
}

export const readCommit = (root, version) =>
  readFileSync(logPath(root, version), "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

/** `columns` maps a name to its type, or to the rest of its field. */
export function struct(columns) {
  const fields = Object.entries(columns).map(([name, type]) => ({
    name,
    nullable: true,
    metadata: {},
    ...(type.metadata ? type : { type }),
  }));
  return { type: "struct", fields };
}

export function header(columns, { partitionColumns = [], configuration = {}, features = undefined } = {}) {
  const protocol = features
    ? { minReaderVersion: 3, minWriterVersion: 7, readerFeatures: features, writerFeatures: features }
    : { minReaderVersion: 1, minWriterVersion: 2 };
  const schemaString = JSON.stringify(struct(columns));
  return [
    { protocol },
    { metaData: { id: "t", format: { provider: "parquet" }, schemaString, partitionColumns, configuration } },
  ];
}

export function add(path, stats = {}, rest = {}) {
  const text = typeof stats === "string" ? stats : JSON.stringify(stats);
  return { add: { path, partitionValues: {}, size: 1, modificationTime: 1, dataChange: true, stats: text, ...rest } };
}

const leaf = (name, type = "BYTE_ARRAY", repetition_type = "OPTIONAL") => [
  { name, type, repetition_type, converted_type: type === "BYTE_ARRAY" ? "UTF8" : undefined },
];
const group = (name, members, rest = {}) => [
  { name, repetition_type: "OPTIONAL", num_children: members.length, ...rest },
  ...members.flat(),
];
const REPEATED = { repetition_type: "REPEATED" };
const list = (name) => group(name, [group("list", [leaf("element")], REPEATED)], { converted_type: "LIST" });
const map = (name) =>
  group(name, [group("key_value", [leaf("key", "BYTE_ARRAY", "REQUIRED"), leaf("value")], REPEATED)], {
    converted_type: "MAP",
  });
const VECTOR = [
  leaf("storageType"),
  leaf("pathOrInlineDv"),
  leaf("sizeInBytes", "INT32"),
  leaf("cardinality", "INT32"),
];
const ACTIONS = {
  add: [leaf("path"), map("partitionValues"), leaf("stats"), group("deletionVector", VECTOR)],
  metaData: [leaf("schemaString"), list("partitionColumns")],
  protocol: [leaf("minReaderVersion", "INT32"), list("readerFeatures")],
  sidecar: [leaf("path")],
};

/** Writes actions as Parquet: a checkpoint, a part of one, or a sidecar. */
export function checkpoint(path, actions, options = {}) {
  const schema = group(
    "root",
    Object.entries(ACTIONS).map(([name, members]) => group(name, members)),
    { repetition_type: undefined },
  );
  const columns = Object.keys(ACTIONS).map((name) => ({ name, data: actions.map((action) => action[name] ?? null) }));
  return writeColumns(path, columns, { schema, ...options });
}

/** A Roaring bitmap of a few rows below 65,536, after its magic number. */
export function bitmapOf(rows) {
  const head = Uint32Array.of(1681511377, 1, 0, 0, 12346, 1, (rows.length - 1) << 16, 16);
  return Buffer.concat([Buffer.from(head.buffer), Buffer.from(Uint16Array.from(rows).buffer)]);
}

/** Between its length and its checksum, as it lies in a file. */
export function framed(bitmap) {
  const bytes = Buffer.concat([Buffer.alloc(4), bitmap, Buffer.alloc(4)]);
  bytes.writeUint32BE(bitmap.length);
  bytes.writeUint32BE(crc32(bitmap), 4 + bitmap.length);
  return bytes;
}

export function inlineVector(rows) {
  const bitmap = bitmapOf(rows);
  const padded = Buffer.concat([bitmap], Math.ceil(bitmap.length / 4) * 4);
  let text = "";
  for (let at = 0; at < padded.length; at += 4) {
    for (let power = 4; power >= 0; power--) text += Z85[Math.floor(padded.readUint32BE(at) / 85 ** power) % 85];
  }
  return { storageType: "i", pathOrInlineDv: text, sizeInBytes: bitmap.length, cardinality: rows.length };
}
