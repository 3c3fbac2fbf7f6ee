import type { Json } from "../../core/json.js";
import { quoteIdentifier } from "../../core/sql/quote.js";
import type { Session } from "./session.js";

/** A node of `EXPLAIN (VERBOSE, FORMAT JSON)`. */
interface PlanNode {
  "Node Type": string;
  Schema?: string;
  "Relation Name"?: string;
  Alias?: string;
  "Index Name"?: string;
  "Index Cond"?: string;
  Plans?: PlanNode[];
}

export interface Scan {
  type: string;
  /** Quoted and qualified, as is `index`. */
  table: string;
  alias: string;
  index?: string;
  /** What the index is asked for, as SQL. */
  condition?: string;
}

export async function scansOf(session: Session, text: string, values: Json[] = []): Promise<Scan[]> {
  const [row] = await session.rows<{ "QUERY PLAN": [{ Plan: PlanNode }] }>(
    `EXPLAIN (VERBOSE, COSTS OFF, FORMAT JSON) ${text}`,
    values,
  );
  return row ? scansUnder(row["QUERY PLAN"][0].Plan) : [];
}

/** A bitmap index scan names no table: the heap scan above it does. */
function scansUnder(node: PlanNode, above?: PlanNode): Scan[] {
  const { "Node Type": type, "Index Name": index, "Index Cond": condition, Plans: children = [] } = node;
  const holder = node["Relation Name"] === undefined ? above : node;
  const below = children.flatMap((child) => scansUnder(child, holder));
  if (holder !== node && index === undefined && !/^(Foreign|Custom) Scan$/.test(type)) return below;
  const qualified = (name = ""): string => `${quoteIdentifier(holder?.Schema ?? "")}.${quoteIdentifier(name)}`;
  const alias = quoteIdentifier(holder?.Alias ?? "");
  return [
    { type, table: qualified(holder?.["Relation Name"]), alias, index: index && qualified(index), condition },
    ...below,
  ];
}
