import type { Source } from "../../../core/source.js";

export interface Trial {
  /** What is planted, such as "a minimum that is too high". Absent for the control, which is on sound data. */
  fault?: string;
  sql: string;
  /** The rows of the true answer. */
  rows: number;
}

export interface Planted {
  source: Source;
  trials: Trial[];
  /** Drops what was made on a server. */
  remove?(): Promise<void>;
}

/** Writes scratch files under `folder`, and on the configured source's server only objects of its own, which go again. */
export interface Planter {
  plant(folder: string, configured: Source): Planted | Promise<Planted>;
}
