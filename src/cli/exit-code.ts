export const ExitCode = { ok: 0, fault: 1, failure: 2, undecided: 3 } as const;
