import { z } from "zod";
import { ALERT_NAMES } from "../../core/alert.js";
import { duration, size } from "../../core/quantity.js";
import { DEFAULT_RETENTION } from "../../core/retention.js";
import type { EngineName } from "../../core/source.js";
import { ROLES } from "../../dashboards/caller.js";

const DAY = 86_400;

export const rerunTime = duration("30s", 0.1, DAY, "from 100ms to 24h");
export const rerunMemory = size("1GiB", 16 * 2 ** 20, 2 ** 50, "at least 16MiB").transform(Math.round);

/** A variable is always text, so a number may come as one. */
const number = (schema: z.ZodNumber): z.ZodType<number> =>
  z.preprocess((value) => (typeof value === "string" && /^\s*[\d.]+\s*$/.test(value) ? Number(value) : value), schema);

const whole = (least: number, most: number): z.ZodType<number> => {
  const error = `must be a whole number from ${least} to ${most}`;
  return number(z.number(error).int(error).min(least, error).max(most, error));
};

const FRACTION = "must be a number from 0 to 1, such as 0.01";
const fraction = z.number(FRACTION).min(0, FRACTION).max(1, FRACTION);

const text = z.string("must be text; put it in quotes").trim().min(1, "must not be empty");

const mapping = (issue: { code: string }): string | undefined =>
  issue.code === "invalid_type" ? "must be a mapping of keys to values" : undefined;

function section<Shape extends z.ZodRawShape>(shape: Shape) {
  const known = Object.keys(shape).join(", ");
  const error = (issue: { code: string }): string => mapping(issue) ?? `is not a known key; the keys here are ${known}`;
  return z.strictObject(shape, { error });
}

const table = z.preprocess(
  (value) => (typeof value === "string" ? { path: value } : value),
  section({ path: text, layout_version: text.optional() }),
);

const tables = z.record(z.string(), table, { error: mapping }).default({});
const roots = z.array(text, "must be a list of folders, such as [./exports]").default([]);

const budget = section({
  time: rerunTime.optional(),
  memory: rerunMemory.optional(),
  bytes: size("20GiB", 1, 2 ** 53, "above zero").optional(),
  rows: whole(1, 100_000_000).optional(),
  threads: whole(1, 1024).optional(),
  share: number(fraction.positive("must be above 0")).optional(),
  audit_share: number(fraction).optional(),
  backlog: whole(1, 10_000_000).optional(),
}).default({});

/** No message quotes it, since it holds a password. */
function serverUrl(protocol: RegExp, example: string): z.ZodType<string> {
  const error = `must be a URL such as ${example}, with any of / ? # in its password percent-encoded`;
  return z
    .string(error)
    .trim()
    .refine((url) => URL.canParse(url) && protocol.test(new URL(url).protocol), error);
}

const postgresUrl = serverUrl(/^postgres(ql)?:$/, "postgres://user:password@host/database");

function sourceOn<Name extends EngineName, Shape extends z.ZodRawShape>(engine: Name, shape: Shape) {
  return section({ engine: z.literal(engine), ...shape, namespace: text.optional(), budget });
}

/** Each engine has keys of its own. */
const SOURCES = [
  sourceOn("duckdb", { tables, roots, database: text.optional() }),
  sourceOn("postgres", { url: postgresUrl, replica_url: postgresUrl.optional() }),
  sourceOn("clickhouse", { url: serverUrl(/^https?:$/, "http://user:password@host:8123/database") }),
  sourceOn("pyarrow", { tables, python: text.optional() }),
  sourceOn("trino", {
    url: serverUrl(/^https?:$/, "https://user:password@host:8443/catalog/schema"),
    tables,
    drill_schema: text.regex(/^\w+\.\w+$/, "must be a catalogue and a schema, such as hive.scratch").optional(),
  }),
] as const;
const ENGINE_NAMES = SOURCES.map(({ shape }) => shape.engine.value);
const ANY_ENGINES_KEYS = SOURCES.flatMap(({ shape }) => Object.keys(shape).map((key) => [key, z.unknown().optional()]));

// The first step takes any engine's keys, so that a misspelt `engine` is told as such.
const source = section({
  ...(Object.fromEntries(ANY_ENGINES_KEYS) as object),
  engine: z.preprocess(
    (name) => (typeof name === "string" ? name.toLowerCase() : name),
    z.enum(ENGINE_NAMES, `must be one of ${ENGINE_NAMES.join(", ")}`),
  ),
}).pipe(
  z.discriminatedUnion("engine", SOURCES) as z.ZodType<z.output<(typeof SOURCES)[number]>, { engine: EngineName }>,
);

export const port = whole(0, 65_535);

const WEB_ADDRESS = "must be an address that starts with https:// or http://";
const webAddress = z
  .string(WEB_ADDRESS)
  .trim()
  .regex(/^https?:\/\/\S+$/i, WEB_ADDRESS)
  .refine(URL.canParse, WEB_ADDRESS);
export const baseUrl = webAddress
  .regex(/^[^@?#|{}$]+$/, "must have no login, query or fragment")
  .transform((url) => url.replace(/\/+$/, ""));
const alertTime = duration("15m", 1, 6 * DAY, "from 1s to 6d");
const drop = number(fraction.positive("must be above 0"));

const alerts = section({
  webhook: webAddress.optional(),
  external_url: baseUrl.optional(),
  silence: alertTime.optional(),
  backlog: alertTime.optional(),
  coverage_drop: drop.optional(),
  bytes_drop: drop.optional(),
  disabled: z
    .array(
      z.enum(ALERT_NAMES, `must be one of ${ALERT_NAMES.join(", ")}`),
      "must be a list, such as [silent_collector]",
    )
    .optional(),
}).default({});

const retention = section({
  // Alerts compare the newest spans with those of the day before. Some queries take a lock for each day.
  spans: duration("30d", 2 * DAY, 400 * DAY, "from 2d to 400d").default(DEFAULT_RETENTION.spansSeconds),
  rollups: duration("400d", 2 * DAY, 3650 * DAY, "from 2d to 3650d").default(DEFAULT_RETENTION.rollupsSeconds),
})
  .refine(({ spans, rollups }) => rollups >= spans, {
    path: ["rollups"],
    error: "must be at least as long as retention.spans",
  })
  .prefault({});

export const fileSchema = section({
  sources: z.record(z.string(), source, { error: mapping }).default({}),
  sampling: section({
    rate: number(fraction).optional(),
    cooldown: duration("1h", 0, 365 * DAY, "at most 365d").optional(),
  }).default({}),
  retention,
  alerts,
  backfills: section({
    signing_key: text.optional(),
    abandon_after: duration("7d", 1, 365 * DAY, "from 1s to 365d").optional(),
  }).default({}),
  listen: section({ host: text.optional(), port: port.optional(), grpc_port: port.optional() }).default({}),
  tokens: z
    .array(
      section({
        name: text,
        role: z.enum(ROLES, `must be one of ${ROLES.join(", ")}`),
        token: text.regex(/^[!-~]{16,}$/, "must be at least 16 ASCII characters, without spaces"),
      }),
      "must be a list",
    )
    .default([]),
});

export type ConfigFile = z.infer<typeof fileSchema>;
