import { z } from "zod";

const BYTES = { b: 1, kb: 1e3, mb: 1e6, gb: 1e9, tb: 1e12, kib: 2 ** 10, mib: 2 ** 20, gib: 2 ** 30, tib: 2 ** 40 };
const SECONDS = { ms: 0.001, s: 1, m: 60, min: 60, h: 3600, d: 86_400 };

type Quantity = (example: string, least: number, most: number, range: string) => z.ZodType<number>;

/** A number with a unit. A bare number is refused, since its unit would be a guess. */
function quantity(units: Record<string, number>): Quantity {
  return (example, least, most, range) =>
    z.unknown().transform((value, context) => {
      const [, amount, unit = ""] = /^(\d+(?:\.\d+)?)\s*([a-z]+)$/i.exec(String(value).trim()) ?? [];
      const total = Number(amount) * (units[unit.toLowerCase()] ?? Number.NaN);
      if (total >= least && total <= most) return total;
      context.addIssue(Number.isNaN(total) ? `must be a number with a unit, such as ${example}` : `must be ${range}`);
      return z.NEVER;
    });
}

/** In seconds. */
export const duration = quantity(SECONDS);

export const size = quantity(BYTES);
