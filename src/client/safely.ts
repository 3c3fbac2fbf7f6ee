import { diag } from "@opentelemetry/api";

/** Nothing in the instrumentation may throw into the application. */
export function safely<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    return ignore(error);
  }
}

export function ignore(error: unknown): undefined {
  diag.debug("prunewatch: instrumentation failed", error);
  return undefined;
}
