import type { AuditNotes, Finding, HazardName, Place } from "../../core/finding.js";
import { type Obstacle, obstacleOf } from "./unreadable.js";

/** A claim that failed, as a judge sees it: without its place, and with its row counted within the row group. */
export type Objection = Omit<Finding, keyof Place | "row" | "created_by"> & {
  row?: number | undefined;
  /** Set when the claim is valid but risky. */
  hazard?: HazardName;
};

export interface Origin extends Place, Pick<Finding, "created_by" | "log"> {
  /** The row of the data file at which the row group starts. */
  firstRow: number;
}

export function noNotes(): AuditNotes {
  return { findings: [], hazards: [], unchecked: [] };
}

export function addNotes(total: AuditNotes, more: AuditNotes): void {
  for (const finding of more.findings) total.findings.push(finding);
  for (const hazard of more.hazards) total.hazards.push(hazard);
  for (const unchecked of more.unchecked) total.unchecked.push(unchecked);
}

/** Puts notes in an order that does not depend on which thread finished first. */
export function sortNotes({ findings, hazards, unchecked }: AuditNotes): void {
  const byText = (a: string, b: string): number => (a < b ? -1 : Number(a > b));
  const byPlace = (a: Place, b: Place): number =>
    byText(a.file, b.file) ||
    (a.row_group ?? -1) - (b.row_group ?? -1) ||
    byText(a.data_file ?? "", b.data_file ?? "") ||
    byText(a.column ?? "", b.column ?? "");
  for (const notes of [findings, hazards, unchecked]) notes.sort(byPlace);
}

/** Files what the judges say about one place. */
export class Notebook {
  constructor(
    private readonly notes: AuditNotes,
    private readonly origin: Origin,
  ) {}

  record(objections: Objection[]): void {
    for (const { hazard, row, ...objection } of objections) {
      const { firstRow, ...origin } = this.origin;
      const finding = { ...origin, ...objection, row: row === undefined ? null : firstRow + row };
      if (hazard) this.notes.hazards.push({ ...finding, hazard });
      else this.notes.findings.push(finding);
    }
  }

  skip(obstacle: Obstacle): void {
    const { firstRow, created_by, log, ...place } = this.origin;
    this.notes.unchecked.push({ ...place, ...obstacle });
  }

  /** Runs one check. If it fails, its subject is listed as unchecked and the other checks go on. */
  async attempt<Result>(subject: string, check: () => Result | Promise<Result>): Promise<Result | undefined> {
    try {
      return await check();
    } catch (error) {
      const { cause, message } = obstacleOf(error);
      this.skip({ cause, message: `${subject}: ${message}` });
      return undefined;
    }
  }

  async judge(subject: string, judge: () => Objection[] | Promise<Objection[]>): Promise<void> {
    this.record((await this.attempt(subject, judge)) ?? []);
  }
}
