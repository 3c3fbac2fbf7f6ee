import { hash, timingSafeEqual } from "node:crypto";
import type { MiddlewareHandler } from "hono";
import { HTTPException } from "hono/http-exception";
import { TRACES_PATH } from "../../collector/otlp/http.js";
import type { Config } from "../config/config.js";
import { isLoopback } from "./loopback.js";

const digest = (token: string): Buffer => hash("sha256", token, "buffer");

/**
 * A page in the user's browser can reach a loopback port, either directly, which its Origin shows, or through a name
 * of its own that resolves there, which its Host shows. Behind tokens any Host will do, since the page has none.
 */
export function refuseWebPages(tokens: Config["tokens"]): MiddlewareHandler {
  return async (context, next) => {
    const host = context.req.header("Host") ?? "";
    const origin = context.req.header("Origin");
    if (tokens.length === 0 && !isLoopback(host.replace(/:\d+$/, ""))) {
      throw new HTTPException(403, { message: "Without tokens, the service answers only to localhost." });
    }
    if (origin !== undefined && origin.replace(/^https?:\/\//, "") !== host) {
      throw new HTTPException(403, { message: "Requests from other web origins are refused." });
    }
    await next();
  };
}

/** Sending spans takes the `send` role, and each other role may read. */
export function requireToken(tokens: Config["tokens"]): MiddlewareHandler {
  const known = tokens.map(({ role, token }) => ({ role, digest: digest(token) }));
  return async (context, next) => {
    if (known.length === 0) return next();
    const given = digest(/^Bearer +(\S+)$/i.exec(context.req.header("Authorization") ?? "")?.[1] ?? "");
    const roles = known.filter((token) => timingSafeEqual(token.digest, given)).map(({ role }) => role);
    if (roles.length === 0) {
      context.header("WWW-Authenticate", "Bearer");
      throw new HTTPException(401, { message: "Send a valid token, as Authorization: Bearer or in PRUNEWATCH_TOKEN." });
    }
    const sends = context.req.path === TRACES_PATH;
    if (!roles.some((role) => (role === "send") === sends)) {
      throw new HTTPException(403, { message: `This takes a token with the ${sends ? "send" : "read"} role.` });
    }
    return next();
  };
}
