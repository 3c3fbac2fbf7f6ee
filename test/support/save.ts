import { mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";

export function save(path, bytes) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, bytes);
  return path;
}
