export const ExitCode = { ok: 0, fault: 1, failure: 2, undecided: 3 } as const;

export function exitWith(code: number): void {
  process.exitCode = code;
}
