export type Tone = "good" | "fair" | "doubtful" | "bad" | "neutral";

/** How each state is coloured, wherever it appears. Only what is known to be right is green. */
export const TONES: Record<string, Tone> = {
  match: "good",
  inconclusive: "neutral",
  mismatch: "bad",

  rerun: "good",
  metadata_sound: "fair",
  exposed: "doubtful",
  unchecked: "neutral",

  verified: "good",
  "partly verified": "fair",
  "samples match": "fair",
  unverified: "neutral",
  "wrong answers": "bad",
  sound: "good",
  fault: "bad",

  page: "bad",
  warning: "doubtful",
  open: "bad",
  acknowledged: "doubtful",
  silenced: "neutral",
  resolved: "good",

  running: "neutral",
  passed: "good",
  failed: "bad",
  fixed: "fair",
  incomplete: "doubtful",
  abandoned: "doubtful",
  "signed off": "good",
  exception: "doubtful",
  awaited: "neutral",
};

export function toneOf(state: string): Tone | undefined {
  return Object.hasOwn(TONES, state) ? TONES[state] : undefined;
}
