import { argumentsOf, calledName, descendants, type Node } from "./ast.js";
import { call, caseWhen, operator, string, TRUE } from "./build.js";
import { floatAggregatesOf } from "./freedom.js";

/** Other float aggregates round whatever their input, and a PIVOT drops the probe's filter. */
export function canProbe(query: Node, aggregates: Node[]): boolean {
  const isExactOverIntegers = (aggregate: Node): boolean => /^(sum|avg|mean)$/.test(calledName(aggregate));
  return aggregates.every(isExactOverIntegers) && !descendants(query).some(({ type }) => type === "PIVOT");
}

/**
 * A copy of the query that binds only if none of its sums is over floats. The tree has no types, so each sum gets a
 * filter that looks up a struct field named after its input's type, which the binder must resolve.
 */
export function floatProbe(original: Node): Node {
  const query = structuredClone(original);
  const fields = { ...call("struct_pack"), arguments: [{ name: "exact", expression: { ...TRUE, alias: "exact" } }] };
  for (const sum of floatAggregatesOf(descendants(query))) {
    const isFloat = operator("COMPARE_IN", call("typeof", ...argumentsOf(sum)), string("FLOAT"), string("DOUBLE"));
    const filter = call("struct_extract", fields, caseWhen(isFloat, string("float"), string("exact")));
    sum[sum.class === "WINDOW" ? "filter_expr" : "filter"] = filter;
  }
  return query;
}
