import { hostname } from "node:os";
import type { Config } from "../config/config.js";

/** Where the links in alerts lead. An address that stands for all of this machine's opens nothing from another. */
export function externalUrl({ alerts, host }: Config, port: number): string {
  const name = host === "0.0.0.0" || host === "::" ? hostname() : host.includes(":") ? `[${host}]` : host;
  return alerts?.externalUrl ?? `http://${name}:${port}`;
}
