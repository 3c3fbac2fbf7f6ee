import type { Json } from "../../core/json.js";
import type { Replay } from "../../core/replay.js";
import { reveal } from "../../core/secret.js";
import type { Source } from "../../core/source.js";
import { Inconclusive } from "../../core/verdict.js";
import { requireAffordable } from "../affordable.js";
import type { Rerun, RerunRequest } from "../engine.js";
import { type Level, print } from "../sql/outline.js";
import { restore } from "./context.js";
import { parse, vet } from "./guard.js";
import { scansOf } from "./plan.js";
import { PostgresRerun } from "./rerun.js";
import { Session } from "./session.js";
import { SWITCHES } from "./switches.js";
import { describeTables } from "./tables.js";

const FACTS = `SELECT pg_current_snapshot()::text AS snapshot, current_setting('server_version') AS version,
  current_setting('track_counts')::boolean AS counts`;

export async function open({ source, replay, insists = false }: RerunRequest): Promise<Rerun> {
  const query = parse(replay.sql);
  const session = await Session.connect(reveal(source.replicaUrl ?? source.url), source.budget);
  session.insists = insists;
  try {
    return await prepare(session, query, replay, source);
  } catch (error) {
    await session.close();
    throw error;
  }
}

async function prepare(session: Session, query: Level, replay: Replay, source: Source): Promise<Rerun> {
  await session.begin(source.setUp);
  const [facts] = await session.rows<{ snapshot: string; version: string; counts: boolean }>(FACTS);
  const restored = await restore(session, query, replay.context);
  const vetted = await vet(query, session);
  const values = valuesOf(replay);
  // Planning the reference locks every partition, so that none is emptied or rewritten between the runs.
  await session.switchTo("reference");
  const scans = await scansOf(session, print(query), values);
  const skipping = scans.find(({ type }) => !/^(Seq|Tid|Tid Range) Scan$/.test(type));
  if (skipping) {
    throw new Inconclusive(
      "reference_pruned",
      `Even the reference's plan has a ${skipping.type}, which may skip data.`,
    );
  }
  await session.switchTo("pruned");
  const tables = await describeTables(
    session,
    scans.map(({ table }) => table),
  );
  requireAffordable(
    tables.reduce((total, { bytes }) => total + bytes, 0),
    source.budget,
  );
  await session.savepoint();
  return new PostgresRerun(session, {
    query,
    values,
    vetted,
    tables,
    caveats: restored.caveats,
    snapshot: facts?.snapshot ?? null,
    engineVersion: facts?.version ?? "",
    settings: { ...Object.fromEntries(SWITCHES.map((name) => [name, "off"])), ...restored.settings },
    countsBlocks: facts?.counts === true && source.budget.threads === 1,
  });
}

function valuesOf({ parameters = [] }: Replay): Json[] {
  return parameters.map((_, at) => {
    const parameter = parameters[at]?.name === `${at + 1}` ? parameters[at] : undefined;
    if (!parameter) throw new Inconclusive("not_replayable", "The parameters are not named 1, 2 and so on, in order.");
    return parameter.value ?? null;
  });
}
