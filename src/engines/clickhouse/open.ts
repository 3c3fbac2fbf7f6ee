import { TupleParam } from "@clickhouse/client";
import { isRecord } from "../../core/json.js";
import type { Rerun, RerunRequest } from "../engine.js";
import { has, levelsOf } from "../sql/outline.js";
import { partsOf } from "./data-version.js";
import { parse, vet } from "./guard.js";
import { parameterFromJson } from "./parameters.js";
import { ClickHouseRerun } from "./rerun.js";
import { Server } from "./server.js";
import { Sides } from "./sides.js";
import { PRUNING_ON } from "./switches.js";

export async function open({ source, replay, insists }: RerunRequest): Promise<Rerun> {
  const { query, settings } = parse(replay.sql);
  const context = isRecord(replay.context) ? replay.context : {};
  const sent = Object.entries(isRecord(context.settings) ? context.settings : {}).map(([name, value]) => [
    name,
    String(value),
  ]);
  const parameters = Object.fromEntries(
    (replay.parameters ?? []).map(({ name, value }) => [
      name,
      parameterFromJson(value, (values) => new TupleParam(values)),
    ]),
  );
  // A parameter of type Identifier can name a table.
  const identifiers = levelsOf(query).flatMap((level) =>
    has(level, "identifier") ? String(parameters[level[0]?.text ?? ""]) : [],
  );
  const server = new Server(source, typeof context.database === "string" ? context.database : undefined);
  try {
    const sides = await Sides.of(server, source.budget, {
      ...(insists && PRUNING_ON),
      ...Object.fromEntries(sent),
      ...settings,
    });
    const vetted = await vet(query, identifiers, server);
    return new ClickHouseRerun(server, {
      ...vetted,
      query,
      parameters,
      dropped: [...(Array.isArray(context.dropped) ? context.dropped.map(String) : []), ...sides.dropped],
      sides,
      parts: await partsOf(server, vetted.tables),
    });
  } catch (error) {
    await server.close();
    throw error;
  }
}
