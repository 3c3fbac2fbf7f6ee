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
}

/** Writes scratch data under `folder` and nowhere else. It is given no configured source, so it cannot touch one. */
export interface Planter {
  plant(folder: string): Planted | Promise<Planted>;
}
