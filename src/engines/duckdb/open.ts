import type { Rerun, RerunRequest, SharingRequest } from "../engine.js";
import { Executor } from "./executor.js";
import { prepare } from "./prepare.js";
import { DuckDBRerun } from "./rerun.js";
import { findCopies } from "./shared/copies.js";
import type { Demand } from "./shared/make-copies.js";
import { deskFor, sandboxFor } from "./workbench.js";

export async function open(request: RerunRequest): Promise<Rerun> {
  const prepared = await prepare(request);
  const { context, pinned, database } = prepared;
  const { parser } = await deskFor(context.settings);
  const shared = request.shared ? findCopies(prepared) : undefined;
  if (!shared) await sandboxFor(request, context.settings, pinned.files, database);
  return new DuckDBRerun(request.source, prepared, new Executor(request, prepared, parser, shared));
}

export async function share(request: SharingRequest): Promise<boolean> {
  const demands: Demand[] = [];
  for (const { count, ...query } of request.waiting) {
    // Its own rerun will say what is wrong with it.
    const prepared = await prepare({ ...request, ...query }).catch(() => undefined);
    if (prepared) demands.push({ prepared, count });
  }
  return (await import("./shared/make-copies.js")).makeCopies(demands, request);
}
