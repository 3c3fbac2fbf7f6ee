import type { Verdict } from "../core/verdict.js";

export const ExitCode = { ok: 0, fault: 1, failure: 2, undecided: 3 } as const;

export const VERDICT_EXIT_CODES: Record<Verdict, number> = {
  match: ExitCode.ok,
  mismatch: ExitCode.fault,
  inconclusive: ExitCode.undecided,
};

export function exitWith(code: number): void {
  process.exitCode = code;
}
