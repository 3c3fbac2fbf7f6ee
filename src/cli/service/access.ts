import { hash, timingSafeEqual } from "node:crypto";
import type { Context, MiddlewareHandler } from "hono";
import { HTTPException } from "hono/http-exception";
import { secureHeaders } from "hono/secure-headers";
import { auth } from "hono/utils/basic-auth";
import { COLLECTOR_PATHS } from "../../collector/routes.js";
import { ROLES, requireRole } from "../../dashboards/caller.js";
import type { Config } from "../config/config.js";
import { isLoopback } from "./loopback.js";

const FOR_PROGRAMS = /^\/(api\/|v1\/|metrics$)/;

const digest = (token: string): Buffer => hash("sha256", token, "buffer");

/**
 * A page in the user's browser can reach a loopback port, either directly, which its Origin shows, or through a name
 * of its own that resolves there, which its Host shows. Behind tokens any Host will do, since the page has none.
 */
export function refuseWebPages(tokens: Config["tokens"]): MiddlewareHandler {
  return async (context, next) => {
    const host = context.req.header("Host") ?? new URL(context.req.url).host;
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

/** Should markup ever get into a page, it can run no script and reach no other host. Nor can another site frame a page. */
export const confinePages = secureHeaders({
  contentSecurityPolicy: {
    defaultSrc: ["'self'"],
    styleSrc: ["'self'", "'unsafe-inline'"],
    baseUri: ["'none'"],
    formAction: ["'self'"],
    frameAncestors: ["'none'"],
  },
  // Under no-referrer, a browser posts the console's own forms with the Origin null.
  referrerPolicy: "same-origin",
  strictTransportSecurity: false,
});

export const isBrowser = (context: Context): boolean => context.req.header("Accept")?.includes("text/html") ?? false;

/** Sending spans takes the `send` role, and each other role may read. Routes that change something ask for more. */
export function identifyCaller(tokens: Config["tokens"]): MiddlewareHandler {
  const known = tokens.map(({ name, role, token }) => ({ name, role, digest: digest(token) }));
  return async (context, next) => {
    if (known.length === 0) {
      context.set("caller", { roles: ROLES });
      return next();
    }
    const given = digest(tokenOf(context.req.raw));
    const matches = known.filter((token) => timingSafeEqual(token.digest, given));
    if (matches.length === 0) {
      context.header("WWW-Authenticate", FOR_PROGRAMS.test(context.req.path) ? "Bearer" : 'Basic realm="prunewatch"');
      throw new HTTPException(401, {
        message: isBrowser(context)
          ? "Reload, and give a token as the password, with any user name."
          : "Send a valid token, as Authorization: Bearer or in PRUNEWATCH_TOKEN.",
      });
    }
    const roles = matches.map(({ role }) => role);
    if (roles.some((role) => role !== "send")) roles.push("read");
    context.set("caller", { name: matches[0]?.name, roles });
    requireRole(context, COLLECTOR_PATHS.includes(context.req.path) ? "send" : "read");
    return next();
  };
}

/** A browser can send a token only as a password. */
function tokenOf(request: Request): string {
  return /^Bearer +(\S+)$/i.exec(request.headers.get("Authorization") ?? "")?.[1] ?? auth(request)?.password ?? "";
}
