import type { Outcome } from "../../core/verdict.js";
import type { Verification } from "../verify.js";

export interface Job {
  verification: Verification;
  scratch: string;
}

/** The process reports its memory while it works, since the engine's own limit does not cover every allocation. */
export type Reply = { outcome: Outcome } | { residentBytes: number };
