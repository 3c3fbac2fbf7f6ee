import { parse as parsePath } from "node:path";
import { Inconclusive } from "../../../core/verdict.js";
import type { Definition } from "../context.js";
import { type Argument, argumentsOf, become, calledName, childrenOf, descendants, type Node } from "./ast.js";
import { column, parquetScan, subquery } from "./build.js";
import { isAggregate } from "./functions.js";
import { applyMacro, chooseOverload } from "./macro.js";
import { isNamedBy, type Names } from "./names.js";
import type { Parser } from "./parser.js";

const MAX_NODES = 500_000;
const MAX_DEPTH = 100;
const BUILT_IN_SCHEMA = /^(system|main|pg_catalog|(system|memory)\.main)$/i;

/** A query with its views, macros and variables written out, so that one tree shows all that it does. */
export interface Expansion {
  query: Node;
  used: Set<Definition>;
  /** References to tables that are not views, files or common table expressions. */
  tables: Node[];
  /** Those of them that are known to be tables in a database. */
  stored: Map<Node, Definition>;
  /** A name fitted several definitions, and DuckDB may have chosen another. */
  guessed: boolean;
}

interface Scope {
  ctes: string[];
  /** The view whose text this is. */
  view?: Definition;
  depth: number;
}

export async function expand(sql: string, names: Names, parser: Parser): Promise<Expansion> {
  const expander = new Expander(names, parser);
  const query = await parser.parse(sql);
  await expander.visit(query, { ctes: [], depth: 0 });
  const { used, tables, stored, guessed } = expander;
  dropSchemaQualifiers(query, [...used]);
  return { query, used, tables, stored, guessed };
}

class Expander {
  readonly used = new Set<Definition>();
  readonly tables: Node[] = [];
  readonly stored = new Map<Node, Definition>();
  guessed = false;
  private nodes = 0;

  constructor(
    private readonly names: Names,
    private readonly parser: Parser,
  ) {}

  async visit(node: Node, scope: Scope): Promise<void> {
    if (++this.nodes > MAX_NODES || scope.depth > MAX_DEPTH) {
      throw new Inconclusive("refused", "The query is too large once its views and macros are written out.");
    }
    if (node.type === "BASE_TABLE") return this.visitTable(node, scope);
    const inlined = await this.inlineCall(node, scope);
    if (inlined) return this.visit(node, { ...scope, depth: scope.depth + 1 });

    undotAggregate(node);

    const { cte_map, function: tableFunction, ...rest } = node;
    let { ctes } = scope;
    for (const { key, value } of cte_map?.map ?? []) {
      for (const child of childrenOf(value)) await this.visit(child, { ...scope, ctes });
      ctes = [...ctes, key.toLowerCase()];
    }
    for (const child of childrenOf([rest, argumentsOf(tableFunction)].flatMap(Object.values))) {
      // Only the second arm of a recursive query sees the query's own name.
      const own = node.cte_name && child === node.right ? [node.cte_name.toLowerCase()] : [];
      await this.visit(child, { ...scope, ctes: [...ctes, ...own] });
    }
  }

  private async visitTable(node: Node, scope: Scope): Promise<void> {
    const path = node.qualified_name?.path ?? [];
    const name = path.join(".");
    if (path.length === 1 && scope.ctes.includes(name.toLowerCase())) return;
    const [view] = this.lookUp(path, ["view", "table"], scope);
    if (view?.kind === "view") {
      const body = await this.parser.parse(view.sql);
      this.used.add(view);
      await this.visit(body, { ctes: [], view, depth: scope.depth + 1 });
      become(node, asTable(body, node, view));
    } else if (!view && /\.parquet$/i.test(name)) {
      become(node, parquetScan(name, node, parsePath(name).base.split(".")[0] ?? name));
    } else {
      this.tables.push(node);
      if (view) this.stored.set(node, view);
    }
  }

  /** Replaces a call to a macro, or a read of a variable, with what it stands for. */
  private async inlineCall(node: Node, scope: Scope): Promise<boolean> {
    const call = node.type === "TABLE_FUNCTION" ? node.function : node;
    if (call?.class !== "FUNCTION") return false;
    const { overloads, given } = this.calleeOf(call, call === node ? "macro" : "table_macro", scope);
    if (overloads.length === 0) return false;
    const macro = chooseOverload(overloads, given);
    const body = await applyMacro(macro, given, this.parser);
    this.used.add(macro);
    become(node, call === node ? { ...body, alias: node.alias } : asTable(body, node, macro));
    return true;
  }

  private calleeOf(call: Node, kind: Definition["kind"], scope: Scope): { overloads: Definition[]; given: Argument[] } {
    const given = call.arguments ?? [];
    if (calledName(call) === "getvariable") {
      return { overloads: this.lookUp([given[0]?.expression.literal?.text ?? ""], ["variable"], scope), given: [] };
    }
    const path = call.qualified_name?.path ?? [];
    const overloads = this.lookUp(path, [kind], scope);
    if (overloads.length > 0 || path.length < 2 || path[0] === "system") return { overloads, given };
    const receiver = { expression: column(path.slice(0, -1)) };
    return { overloads: this.lookUp(path.slice(-1), [kind], scope), given: [receiver, ...given] };
  }

  private lookUp(path: string[], kinds: Definition["kind"][], scope: Scope): Definition[] {
    const { found, guessed } = this.names.lookUp(path, kinds, scope.view);
    this.guessed ||= guessed;
    return found;
  }
}

/** `x.sum()` is `sum(x)`, and whatever looks at an aggregate's inputs has to find them among its arguments. */
function undotAggregate(node: Node): void {
  const qualifiers = node.qualified_name?.path?.slice(0, -1) ?? [];
  if (qualifiers.length === 0 || !isAggregate(calledName(node)) || BUILT_IN_SCHEMA.test(qualifiers.join("."))) return;
  const undotted = { qualified_name: { path: [calledName(node)] }, schema: undefined, catalog: undefined };
  Object.assign(node, undotted, { arguments: [{ expression: column(qualifiers) }, ...(node.arguments ?? [])] });
}

function asTable(body: Node, reference: Node, { name, columns = [] }: Definition): Node {
  const { alias = name, column_name_alias: renamed = [], sample } = reference;
  return { ...subquery(body), alias, column_name_alias: [...renamed, ...columns.slice(renamed.length)], sample };
}

/** A view that has become a subquery answers to `view.column`, but no longer to `schema.view.column`. */
function dropSchemaQualifiers(query: Node, used: Definition[]): void {
  for (const node of descendants(query)) {
    const names = node.column_names;
    if (!names || names.length < 3) continue;
    const namesView = (at: number): boolean =>
      at < names.length - 1 &&
      used.some((view) => view.name.toLowerCase() === names[at]?.toLowerCase() && isNamedBy(names.slice(0, at), view));
    node.column_names = names.slice([1, 2].find(namesView) ?? 0);
  }
}
