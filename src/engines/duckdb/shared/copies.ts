import { Inconclusive } from "../../../core/verdict.js";
import type { Prepared } from "../prepare.js";
import type { Sandbox } from "../sandbox.js";
import { become, calledName, type Node } from "../sql/ast.js";
import { isAmong } from "../sql/columns-used.js";
import { scansOf } from "../sql/scans.js";
import { setMemoryAside } from "../workbench.js";
import { type Scan, scansToShare } from "./scans.js";

/** The decoded rows of one scan. */
export interface Copy {
  view: string;
  /** The scan's columns that were not copied. */
  lacks: string[];
}

/** A sandbox of their own holds the copies, by the keys of their scans. Only references run there. */
interface Copies {
  sandbox: Sandbox;
  byKey: Map<string, Copy>;
}

/** Where a query's reference runs, and the views that stand in for its scans, by the scans' JSON. */
export interface Shared {
  sandbox: Sandbox;
  views: Map<string, string>;
}

let kept: Copies | undefined;

export function keepCopies(copies: Copies, bytes: number): void {
  kept = copies;
  setMemoryAside(bytes);
}

export function dropCopies(): void {
  kept?.sandbox.close();
  kept = undefined;
  setMemoryAside(0);
}

export function hasCopies(): boolean {
  return kept !== undefined;
}

export function copyFor(scan: Scan): Copy | undefined {
  const copy = kept?.byKey.get(scan.key);
  return copy?.lacks.some((column) => isAmong(scan.used, column)) ? undefined : copy;
}

/** Throws unless all that the query reads has been copied. */
export function findCopies(prepared: Prepared): Shared {
  const scans = scansToShare(prepared);
  if (!kept || scans.length === 0 || !scans.every(copyFor)) {
    throw new Inconclusive("not_replayable", "No shared copy holds all that the query reads.");
  }
  const views = scans.map((scan) => [JSON.stringify(scan.node.function), copyFor(scan)?.view ?? ""] as const);
  return { sandbox: kept.sandbox, views: new Map(views) };
}

export function readingCopies(query: Node, { views }: Shared): Node {
  const changed = structuredClone(query);
  for (const scan of scansOf(changed)) {
    const { alias = calledName(scan.function), column_name_alias } = scan;
    // In full, so that no common table expression can take its place.
    const path = ["memory", "main", views.get(JSON.stringify(scan.function)) ?? ""];
    become(scan, { type: "BASE_TABLE", qualified_name: { path }, alias, column_name_alias });
  }
  return changed;
}
