import type { Finding } from "../../core/finding.js";
import { count } from "../../core/format.js";
import type { Explanation } from "../engine.js";
import { blame, serverFinding } from "../server-finding.js";
import type { Read } from "./plan.js";
import { MECHANISMS, type Mechanism } from "./switches.js";

export interface Answer {
  rows: number;
  digest: string;
}

/** Runs the reference, with one mechanism given back if one is named, less the skip indexes in `ignored`. */
export type Trial = (only?: Mechanism, ignored?: string[]) => Promise<Answer>;

/**
 * No SQL can read an index, so each is tried by itself. That shows which one changes the answer, but not whether what
 * it holds is false or the server misreads it, so the cause stays unknown.
 */
export async function findCause(trial: Trial, reads: Read[], tables: string[]): Promise<Explanation> {
  const truth = await trial();
  const findings: Finding[] = [];
  const tryAlone = async (mechanism: Mechanism, file: string, ignored?: string[]): Promise<void> => {
    const { rows, digest } = await trial(mechanism, ignored);
    if (digest === truth.digest) return;
    const message = `with only the ${mechanism} in use, the answer is wrong`;
    const [claimed, actual] = [`a result of ${count(rows, "row")}`, `another, of ${count(truth.rows, "row")}`];
    findings.push(
      serverFinding({
        file,
        kind: mechanism === "condition cache" ? "cache" : "index",
        field: mechanism,
        message,
        claimed,
        actual,
      }),
    );
  };
  const skipIndexes = new Map(
    reads.flatMap(({ table, indexes }) =>
      indexes.flatMap(({ Type, Name = "" }) =>
        Type === "Skip" && !Name.startsWith("<") ? [[`${table}.${Name}`, Name]] : [],
      ),
    ),
  );
  for (const [file, name] of skipIndexes) {
    const others = [...skipIndexes.values()].filter((other) => other !== name);
    await tryAlone("skip index", file, others);
  }
  for (const mechanism of Object.keys(MECHANISMS) as Mechanism[]) {
    if (mechanism !== "skip index" || findings.length === 0) await tryAlone(mechanism, tables.join(", "));
  }
  if (findings.length === 0) return { cause: "unknown", findings, hazards: [] };
  const blamed = blame(findings);
  return { ...blamed, cause: "unknown", culprit: `${blamed.culprit} It may be stale, or the server may misread it.` };
}
