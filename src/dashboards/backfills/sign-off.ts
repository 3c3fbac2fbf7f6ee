import type { Context } from "hono";
import { z } from "zod";
import { appendEntry, checkLedger, entryOf, lockLedger, readEntries } from "../../store/backfills/ledger.js";
import type { Store } from "../../store/schema.js";
import { parseInput, requireRole, typedText } from "../caller.js";
import { actorOf, idOf, MAX_REASON_LENGTH, refusal, unknown } from "./actions.js";
import { by, isSame, plain } from "./actor.js";

const signing = z.object({ by, exception: typedText(MAX_REASON_LENGTH).optional() });

export async function signOff(context: Context, store: Store, input: unknown): Promise<void> {
  const caller = requireRole(context, "sign_off");
  const { by: stated, exception = null } = parseInput(signing, input);
  const [id, actor] = [idOf(context), actorOf(caller, stated)];
  const { problem } = await checkLedger(store);
  if (problem) throw refusal(`${problem} Nothing can be signed off on it.`);

  await store.transaction().execute(async (transaction) => {
    await lockLedger(transaction);
    const entries = await readEntries(transaction, { backfill: id });
    const [begun, ended, abandoned] = [
      entryOf(entries, "begun"),
      entryOf(entries, "ended"),
      entryOf(entries, "abandoned"),
    ];
    if (!begun) throw unknown(id);
    const state = ended?.summary.verdict ?? abandoned?.kind;
    if (!state) throw refusal(`Backfill ${id} has not ended, so there is nothing to sign off yet.`);
    if ([begun, ended, abandoned].some((entry) => entry && isSame(entry.actor, actor))) {
      throw refusal(
        `${actor.stated ?? actor.name} is an author of backfill ${id}, and an author cannot sign off.`,
        403,
      );
    }
    if (entries.some((entry) => entry.kind === "signed_off" && plain(entry.actor.name) === plain(actor.name))) {
      throw refusal(`${actor.name} has already signed off backfill ${id}.`);
    }
    if (state !== "passed" && exception === null) {
      const what = state === "failed" ? "has failed" : `is ${state}`;
      throw refusal(`Backfill ${id} ${what}, so it needs an exception. Say why it is accepted, with --exception.`);
    }
    const { source, table_name } = begun;
    await appendEntry(transaction, {
      kind: "signed_off",
      backfill: id,
      source,
      table_name,
      actor,
      summary: { exception },
      evidence: null,
    });
  });
}
