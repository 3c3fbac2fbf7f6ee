import { cpSync } from "node:fs";
import { python } from "./lake.js";

export function copyOfTable(table, folder) {
  cpSync(table, folder, { recursive: true });
  return folder;
}

/** Python that defines `manifest_list`, `read` and `write` for the current snapshot of the Iceberg table at `root`. */
export const AVRO_TOOLS = `
import fastavro, glob, struct
metadata = json.load(open(max(glob.glob(f"{root}/metadata/*.metadata.json"))))
here = lambda uri: root + uri[len(metadata["location"]):]
manifest_list = here(next(one for one in metadata["snapshots"] if one["snapshot-id"] == metadata["current-snapshot-id"])["manifest-list"])
def read(path):
    reader = fastavro.reader(open(path, "rb"))
    return list(reader), json.loads(reader.metadata["avro.schema"]), {k: v for k, v in reader.metadata.items() if not k.startswith("avro.")}
def write(path, rows, schema, meta):
    with open(path, "wb") as file: fastavro.writer(file, schema, rows, metadata=meta)
`;

/** Runs `edit` on the first live `row` of the manifest list or a manifest for which `choose` holds. Both are Python. */
export function editAvro(root, choose, edit) {
  const code = `${AVRO_TOOLS}
def put(pairs, key, value): pairs[:] = [*(pair for pair in pairs if pair["key"] != key), {"key": key, "value": value}]
def plant():
    for path in [manifest_list, *(here(row["manifest_path"]) for row in read(manifest_list)[0])]:
        rows, schema, meta = read(path)
        for row in rows:
            if row.get("status") != 2 and (${choose}):
                ${edit}
                return write(path, rows, schema, meta)
    raise LookupError("no row fits")
plant()`;
  return python("iceberg", code, { root });
}
