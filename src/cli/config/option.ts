import type { z } from "zod";
import { UsageError } from "../../core/errors.js";

/** Reads a command-line option by the rule of its key in the configuration. */
export function parseOption<Value>(
  flag: string,
  text: string | undefined,
  schema: z.ZodType<Value>,
): Value | undefined {
  if (text === undefined) return undefined;
  const { data, error } = schema.safeParse(text);
  if (error) throw new UsageError(`${flag} ${error.issues[0]?.message}, not "${text}".`);
  return data;
}
