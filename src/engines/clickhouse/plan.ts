import type { Counters } from "../../core/counters.js";
import type { Request, Server } from "./server.js";

/** Each index narrows what the one before it left. */
interface Index {
  Type: string;
  Name?: string;
  "Initial Parts": number;
  "Selected Parts": number;
  "Initial Granules": number;
  "Selected Granules": number;
}

interface Step {
  "Node Type": string;
  Description?: string;
  Indexes?: Index[];
  Plans?: Step[];
}

export interface Read {
  table: string;
  indexes: Index[];
}

/** The plan's reads of MergeTree tables. */
export async function readsOf(server: Server, request: Request): Promise<Read[]> {
  const lines = await server.rows<[string]>({ ...request, text: `EXPLAIN json = 1, indexes = 1 ${request.text}` });
  const under = (step: Step): Read[] => [
    ...(step["Node Type"] === "ReadFromMergeTree"
      ? [{ table: step.Description ?? "", indexes: step.Indexes ?? [] }]
      : []),
    ...(step.Plans ?? []).flatMap(under),
  ];
  return under(JSON.parse(lines.join("\n"))[0].Plan);
}

/** A group is a granule. */
export function countersOf(reads: Read[]): Counters {
  if (reads.length === 0 || reads.some(({ indexes }) => indexes.length === 0)) return {};
  const sum = (of: (indexes: Index[]) => number | undefined): number =>
    reads.reduce((total, { indexes }) => total + (of(indexes) ?? 0), 0);
  return {
    groupsConsidered: sum((indexes) => indexes[0]?.["Initial Granules"]),
    groupsRead: sum((indexes) => indexes.at(-1)?.["Selected Granules"]),
  };
}
