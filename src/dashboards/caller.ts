import type { Context } from "hono";
import { HTTPException } from "hono/http-exception";
import { z } from "zod";
import { storable, visiblePartOf } from "../core/text.js";

export const ROLES = ["send", "read", "operate", "sign_off"] as const;

export type Role = (typeof ROLES)[number];

/** Who made a request. Where no tokens are in use, it is anybody on this machine: no name, and every role. */
export interface Caller {
  name?: string;
  roles: readonly Role[];
}

declare module "hono" {
  interface ContextVariableMap {
    caller: Caller;
  }
}

export function hasRole(context: Context, role: Role): boolean {
  return context.get("caller").roles.includes(role);
}

export function requireRole(context: Context, role: Role): Caller {
  if (!hasRole(context, role)) throw new HTTPException(403, { message: `This takes a token with the ${role} role.` });
  return context.get("caller");
}

/** Text that a person typed, fit to store. */
export function typedText(maxLength: number): z.ZodType<string> {
  return z
    .string("is missing")
    .trim()
    .refine((text) => visiblePartOf(text) !== "", "must not be empty")
    .max(maxLength, `must have at most ${maxLength} characters`)
    .transform(storable);
}

/** Checks what a request brings, and refuses it with the first thing that is wrong. */
export function parseInput<Input>(schema: z.ZodType<Input>, input: unknown): Input {
  const result = schema.safeParse(input);
  if (result.success) return result.data;
  const [{ path, message }] = result.error.issues as [z.core.$ZodIssue];
  throw new HTTPException(400, { message: `${path.join(".") || "The request:"} ${message}.` });
}

export async function parseBody<Input>(context: Context, schema: z.ZodType<Input>): Promise<Input> {
  const body: unknown = await context.req.json().catch(() => {
    throw new HTTPException(400, { message: "The body must be JSON." });
  });
  return parseInput(schema, body);
}
