import type { Unit } from "../panels/panel.js";

/** What a page hands to the browser for it to draw. Times are in milliseconds since 1970. */
export interface Timeline {
  title: string;
  unit: Unit;
  style: "bars" | "lines";
  from: number;
  to: number;
  bucketMs: number;
  points: { time: number; series: string; value: number }[];
  marks: { time: number; text: string }[];
}
