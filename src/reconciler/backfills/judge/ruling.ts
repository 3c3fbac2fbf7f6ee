import type { Check } from "../../../core/backfill.js";
import { count } from "../../../core/format.js";
import type { MeasuredFile } from "../table-file.js";

/** A check of content, with the files that it is about. */
export interface Ruling extends Pick<Check, "result" | "detail"> {
  files: MeasuredFile[];
}

/** None if there are no such files. */
export function about(files: MeasuredFile[], result: Check["result"], detail: (some: string) => string): Ruling[] {
  return files.length > 0 ? [{ result, detail: detail(count(files.length, "file")), files }] : [];
}

export function checkOf({ result, detail, files }: Ruling): Check {
  const paths = new Set(files.map(({ path }) => path));
  return { name: "content", result, detail, places: [...paths].map((path) => ({ path })) };
}
