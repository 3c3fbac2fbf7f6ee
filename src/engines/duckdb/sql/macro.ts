import { Inconclusive } from "../../../core/verdict.js";
import type { Definition, MacroParameter } from "../context.js";
import { type Argument, bareName, become, childrenOf, descendants, type Node } from "./ast.js";
import { call, string } from "./build.js";
import type { Parser } from "./parser.js";

/** The one overload that takes these arguments. Choosing by type would need DuckDB's binder. */
export function chooseOverload(overloads: Definition[], given: Argument[]): Definition {
  const [only, another] = overloads.filter(
    ({ parameters = [] }) =>
      given.length <= parameters.length &&
      given.every(({ name }) => !name || parameters.some((parameter) => isCalled(parameter, name))) &&
      parameters.every((parameter, index) => parameter.default !== undefined || argumentFor(parameter, index, given)),
  );
  if (only && !another) return only;
  throw new Inconclusive("not_replayable", `The call to macro ${overloads[0]?.name} fits no single definition.`);
}

/** The macro's body with the arguments in place of its parameters. */
export async function applyMacro(macro: Definition, given: Argument[], parser: Parser): Promise<Node> {
  const values = new Map<string, Node>();
  for (const [index, parameter] of (macro.parameters ?? []).entries()) {
    const value = argumentFor(parameter, index, given) ?? (await parser.parseExpression(parameter.default ?? ""));
    const cast = parameter.type && (await parser.parseExpression(`CAST(NULL AS ${parameter.type})`));
    values.set(parameter.name.toLowerCase(), cast ? { ...cast, child: { ...value, alias: undefined } } : value);
  }
  const body = await (macro.kind === "table_macro" ? parser.parse(macro.sql) : parser.parseExpression(macro.sql));
  substitute(body, values);
  return body;
}

function isCalled(parameter: MacroParameter, name: string): boolean {
  return parameter.name.toLowerCase() === name.toLowerCase();
}

function argumentFor(parameter: MacroParameter, index: number, given: Argument[]): Node | undefined {
  const positional = given[index]?.name ? undefined : given[index];
  return (positional ?? given.find(({ name }) => name && isCalled(parameter, name)))?.expression;
}

function substitute(node: Node, values: Map<string, Node>): void {
  const [name = "", ...fields] = node.column_names ?? [];
  const value = values.get(name.toLowerCase());
  if (value) {
    const whole = { ...structuredClone(value), alias: undefined };
    const part = fields.reduce<Node>((struct, field) => call("struct_extract", struct, string(field)), whole);
    become(node, { ...part, alias: node.alias });
    return;
  }
  const hidden = node.class === "LAMBDA" && node.lhs ? descendants(node.lhs).map(bareName) : [];
  const visible = hidden.length > 0 ? new Map([...values].filter(([key]) => !hidden.includes(key))) : values;
  for (const child of childrenOf(node)) substitute(child, visible);
}
