import * as duckdb from "@duckdb/node-api";
import { messageOf } from "../../core/errors.js";
import type { Parameter } from "../../core/replay.js";
import { Inconclusive } from "../../core/verdict.js";
import { fromJson } from "./parameter-json.js";
import { descendants, type Node } from "./sql/ast.js";

const PREFIX = "prunewatch_";
const BIND_METHOD = /^bind[A-Z]\w+$/;

/** Pinning removes the parameters that were paths. Numbered ones may not have gaps, so then all get names. */
export function closeParameterGaps(query: Node): boolean {
  const parameters = descendants(query).filter((node) => node.class === "PARAMETER");
  const { size } = new Set(parameters.map(({ identifier }) => identifier));
  const hasGaps = parameters.some(({ identifier }) => Number(identifier) > size);
  if (hasGaps) for (const node of parameters) node.identifier = PREFIX + node.identifier;
  return hasGaps;
}

/** Binds each value the way that the application did. */
export function bind(statement: duckdb.DuckDBPreparedStatement, parameters: Parameter[]): void {
  const byName = new Map(parameters.map((parameter) => [parameter.name.toLowerCase(), parameter]));
  for (let index = 1; index <= statement.parameterCount; index++) {
    const parameter = byName.get(statement.parameterName(index).replace(PREFIX, "").toLowerCase());
    if (!parameter) throw new Inconclusive("not_replayable", "The query has a parameter whose value was not recorded.");
    const { method = "bindValue", value, type } = parameter;
    try {
      const bindOne = BIND_METHOD.test(method) ? Reflect.get(statement, method) : undefined;
      Reflect.apply(bindOne, statement, [index, fromJson(value, duckdb), fromJson(type, duckdb)]);
    } catch (error) {
      throw new Inconclusive("not_replayable", "A recorded parameter cannot be bound.", messageOf(error));
    }
  }
}
