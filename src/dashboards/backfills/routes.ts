import { type Context, Hono } from "hono";
import { z } from "zod";
import type { Source } from "../../core/source.js";
import { readWork } from "../../store/backfills/jobs.js";
import { checkLedger, type LedgerState } from "../../store/backfills/ledger.js";
import { listBackfills } from "../../store/backfills/list.js";
import type { Phase } from "../../store/backfills/schema.js";
import { isAttended } from "../../store/backfills/watches.js";
import type { Store } from "../../store/schema.js";
import { hasRole, parseBody, parseInput } from "../caller.js";
import { abandonBackfill, beginBackfill, endBackfill, idOf, jobOf } from "./actions.js";
import { documentOf, reportOf, withKey } from "./documents.js";
import { signReport } from "./seal.js";
import { signOff } from "./sign-off.js";
import type { Signer } from "./signer.js";

const ATTENDED_SECONDS = 15;

export interface Progress {
  phase: Phase;
  progress: string | null;
  /** Why it could not begin. */
  refusal: string | null;
  /** Whether a reconciler is at work on its source. */
  attended: boolean;
}

export type LedgerReport = LedgerState & { key: string };

const witness = z.object({ seq: z.coerce.number().int().nonnegative().default(0), hash: z.string().default("") });

export function backfillRoutes(store: Store, sources: Map<string, Source>, signer: Signer): Hono {
  const body = (context: Context): Promise<unknown> => parseBody(context, z.unknown());
  const progressOf = async (context: Context, id: string): Promise<Response> => {
    const { phase, progress, source } = await jobOf(store, id);
    // It may quote the predicate's literals.
    const refusal = phase === "refused" && hasRole(context, "operate") ? (await readWork(store, id))?.refusal : null;
    const attended = await isAttended(store, source, ATTENDED_SECONDS);
    return context.json({ phase, progress, refusal: refusal ?? null, attended } satisfies Progress);
  };
  const signed = async (context: Context): Promise<Response> => {
    const report = await reportOf(context, store);
    return context.json(withKey(() => signReport(report, signer)));
  };

  return new Hono()
    .basePath("/api")
    .get("/ledger", async (context) => {
      const state = await checkLedger(store, parseInput(witness, context.req.query()));
      return context.json({ ...state, key: withKey(() => signer.publicKey) } satisfies LedgerReport);
    })
    .get("/backfills", async (context) => context.json(await listBackfills(store)))
    .post("/backfills", async (context) => {
      // A key that cannot be used should stop the pipeline before it writes, and not after.
      withKey(() => signer.publicKey);
      return progressOf(context, await beginBackfill(context, store, sources, await body(context)));
    })
    .get("/backfills/:id", signed)
    .get("/backfills/:id/progress", (context) => progressOf(context, idOf(context)))
    .get("/backfills/:id/documents/:format{(?:html|csv)}", async (context) => {
      const report = await reportOf(context, store);
      const format = context.req.param("format") === "html" ? "html" : "csv";
      return context.json({ text: documentOf(report, format, signer), ledger: report.ledger });
    })
    .post("/backfills/:id/end", async (context) => {
      await endBackfill(context, store, await body(context));
      return progressOf(context, idOf(context));
    })
    .post("/backfills/:id/abandon", async (context) => {
      await abandonBackfill(context, store, await body(context));
      return signed(context);
    })
    .post("/backfills/:id/sign-off", async (context) => {
      await signOff(context, store, await body(context));
      return signed(context);
    });
}
