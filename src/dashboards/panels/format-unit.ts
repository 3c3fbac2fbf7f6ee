import { formatBytes, formatNumber } from "../../core/format.js";
import type { Unit } from "./panel.js";

const SPANS_OF_TIME = [
  [86_400, "d"],
  [3600, "h"],
  [60, "min"],
] as const;

/** The browser loads this too. */
export function formatAmount(amount: number, unit: Unit): string {
  if (unit === "bytes") return formatBytes(amount);
  if (unit === "share") return percentOf(amount);
  if (unit === "change") return `${amount > 0 ? "+" : amount < 0 ? "−" : ""}${percentOf(Math.abs(amount))}`;
  if (unit !== "seconds") return formatNumber(Math.round(amount));
  const [seconds, name] = SPANS_OF_TIME.find(([length]) => amount >= 2 * length) ?? [1, "s"];
  return `${Math.round(amount / seconds)} ${name}`;
}

/** Nearly all is never shown as all, nor a little as none. */
function percentOf(fraction: number): string {
  if (fraction > 0 && fraction < 0.0005) return "<0.1%";
  if (fraction < 1 && fraction >= 0.9995) return ">99.9%";
  return fraction >= 10 ? `${formatNumber(Math.round(100 * fraction))}%` : `${Number((100 * fraction).toFixed(1))}%`;
}
