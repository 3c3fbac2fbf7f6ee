import { Field, forge, int32, int64 } from "./forgery.js";
import { writeColumns } from "./parquet.js";

function write(path, field, data, options) {
  const schema = [
    { name: "root", num_children: 2 },
    { name: "id", type: "INT32", repetition_type: "REQUIRED" },
    { name: "v", type: "FIXED_LEN_BYTE_ARRAY", repetition_type: "REQUIRED", ...field },
  ];
  const columns = [
    { name: "id", data: data.map((_, index) => (index * 7919) % data.length) },
    { name: "v", data },
  ];
  return writeColumns(path, columns, { schema, statistics: false, ...options });
}

/** Writes `id`, and `v` as a decimal of 50 digits. */
export const writeWideDecimals = (path, values, options = {}) =>
  write(path, { type_length: 21, converted_type: "DECIMAL", precision: 50, scale: 0 }, values, options);

/** Writes `id`, and `v` as INT96 timestamps with these nanoseconds. */
export function writeInt96(path, nanos, options = {}) {
  const instants = nanos.map((count) => Buffer.concat([int64(count), int32(2_440_588)]));
  write(path, { type_length: 12 }, instants, options);
  forge(path, (file) => {
    file.footer[Field.schema][2][Field.type] = 3;
    for (const group of file.footer[Field.rowGroups]) group[Field.chunks][1][Field.metadata][Field.type] = 3;
  });
}
