import type { Advice, AdviceRequest } from "../../core/advice.js";
import type { RowGroupRange } from "../../core/finding.js";
import type { Inspection, LayoutRequest } from "../../core/layout.js";
import type { Outcome } from "../../core/verdict.js";
import type { SharingRequest } from "../../engines/engine.js";
import type { AuditRecord } from "../../store/file-audits.js";
import type { Survey, SurveyRequest } from "../audit/survey.js";
import type { AuditUnit } from "../audit/unit.js";
import type { BackfillJob } from "../backfills/child/jobs.js";
import type { RangesRequest } from "../incidents/read-ranges.js";
import type { Verification } from "../verify.js";

/** All that touches a source's files or engine is one of these, and runs in a child process. */
export interface Jobs {
  verify: { input: Verification & { scratch: string }; result: Outcome };
  share: { input: SharingRequest; result: boolean };
  backfill: BackfillJob;
  survey: { input: SurveyRequest; result: Survey };
  audit: { input: { units: AuditUnit[]; threads: number }; result: AuditRecord[] };
  ranges: { input: RangesRequest; result: RowGroupRange[] | "gone" };
  layout: { input: LayoutRequest & { scratch: string }; result: Inspection };
  advise: { input: AdviceRequest & { scratch: string }; result: Advice };
}

export type Job = { [Name in keyof Jobs]: { name: Name; input: Jobs[Name]["input"] } }[keyof Jobs];

export type Reply<Result = unknown> =
  | { result: Result }
  /** What stands if the rest of the job is cut short. */
  | { interim: Result }
  | { error: string }
  /** Reported all along, since an engine's own limit does not cover every allocation. */
  | { residentBytes: number };
