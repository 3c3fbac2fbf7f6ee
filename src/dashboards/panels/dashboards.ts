import { BACKFILLS } from "./backfills.js";
import { CORRECTNESS } from "./correctness.js";
import { LAYOUTS } from "./layouts.js";
import type { Dashboard } from "./panel.js";

/** What the console draws and what Grafana is given. */
export const DASHBOARDS: Dashboard[] = [CORRECTNESS, LAYOUTS, BACKFILLS];
