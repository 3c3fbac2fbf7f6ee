import { join, resolve } from "node:path";
import { isRecord } from "../../../core/json.js";
import type { Parameter } from "../../../core/replay.js";
import { Inconclusive } from "../../../core/verdict.js";
import { statIfPresent } from "../../../metadata/files/file-version.js";
import { escapeGlob, resolvePattern } from "../../../metadata/files/glob.js";
import { isObject, isPlainObjectUrl } from "../../../metadata/files/location.js";
import { argumentsOf, calledName, descendants, type Node } from "./ast.js";

const PARQUET_READERS = new Set(["read_parquet", "parquet_scan"]);
const URL_SCHEME = /^[a-z][a-z\d+.-]+:\/\//i;

export function isScan(node: Node): boolean {
  return node.type === "TABLE_FUNCTION" && PARQUET_READERS.has(calledName(node.function));
}

export function scansOf(query: Node): Node[] {
  return descendants(query).filter(isScan);
}

/** The files, folders or globs that a scan names, as written. */
export function pathsOf(scan: Node, parameters: Parameter[]): string[] {
  const paths = evaluate(argumentsOf(scan.function)[0], parameters);
  if (paths.some((path) => URL_SCHEME.test(path) && !isPlainObjectUrl(path))) {
    throw new Inconclusive("refused", "The query reads a URL that is not a plain s3:// path.");
  }
  if (paths.some((path) => path.startsWith("~"))) {
    throw new Inconclusive("not_replayable", "A path starts with ~, which is another folder for another user.");
  }
  return paths;
}

/** The absolute glob that DuckDB takes a path for. */
export function patternOf(path: string, folder: string): string {
  if (isObject(path)) return path;
  const absolute = resolve(folder, path);
  const isFolder = statIfPresent(absolute)?.isDirectory();
  return isFolder ? join(escapeGlob(absolute), "**", "*.parquet") : resolvePattern(folder, path);
}

/** Paths must be known before anything is bound, since binding opens them. */
function evaluate(expression: Node | undefined, parameters: Parameter[]): string[] {
  const operands = (): string[][] => argumentsOf(expression).map((operand) => evaluate(operand, parameters));
  const name = calledName(expression);
  if (expression?.literal) return [expression.literal.text ?? ""];
  if (expression?.column_names) return [expression.column_names.join(".")];
  if (expression?.class === "CAST" && isText(expression)) return evaluate(expression.child, parameters);
  if (name === "list_value") return operands().flat();
  if (expression?.type === "ARRAY_CONSTRUCTOR")
    return (expression.children ?? []).flatMap((item) => evaluate(item, parameters));
  if ((name === "||" || name === "concat") && !argumentsOf(expression).some(isList)) return [operands().join("")];
  const value = parameters.find((parameter) => parameter.name === expression?.identifier)?.value;
  const texts: unknown[] = [isRecord(value) && isRecord(value.fields) ? value.fields.items : value].flat();
  if (texts.every((text) => typeof text === "string")) return texts;
  throw new Inconclusive("not_replayable", "A path given to read_parquet is computed, so it cannot be vetted.");
}

function isText(cast: Node): boolean {
  return /^(varchar|text|string)$/i.test(cast.type_expr?.qualified_name?.path?.[0] ?? "");
}

function isList(expression: Node): boolean {
  return calledName(expression) === "list_value" || expression.type === "ARRAY_CONSTRUCTOR";
}
