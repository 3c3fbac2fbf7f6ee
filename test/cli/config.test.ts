import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { loadConfig } from "../../src/cli/config/config.js";
import { scratchFolders } from "../support/scratch.js";

const folder = scratchFolders()();
const file = join(folder, "prunewatch.yaml");

function load(text) {
  writeFileSync(file, text);
  return loadConfig(file);
}

afterEach(() => vi.unstubAllEnvs());

const variable = (name) => `$\{${name}}`;

const FULL = `
sources:
  lake:
    engine: duckdb
    tables:
      orders: ./données/orders
      trips: { path: "${variable("TRIPS")}/*.parquet", layout_version: by-day }
    roots: [../exports]
    budget: { time: 2 min, memory: 512MB, threads: 2 }
sampling:
  rate: ${variable("RATE")}
  cooldown: 10m
`;

test("paths are relative to the file, variables are filled in, and the rest has defaults", () => {
  vi.stubEnv("TRIPS", "/data/a: b");
  vi.stubEnv("RATE", "0.5");
  const config = load(FULL);
  expect(config).toMatchObject({ host: "127.0.0.1", port: 4318, sampling: { rate: 0.5, cooldownSeconds: 600 } });
  expect(config.sources.get("lake")).toMatchObject({
    tables: {
      orders: { path: join(folder, "données/orders") },
      trips: { path: "/data/a: b/*.parquet", layoutVersion: "by-day" },
    },
    roots: [join(folder, "../exports")],
    budget: { seconds: 120, memoryBytes: 512e6, threads: 2, share: 0.1 },
  });
  expect(load(`\ufeff${FULL.replaceAll("\n", "  \r\n")}`)).toEqual(config);
  expect(load(`# note${FULL}`.replaceAll("\n", "\r").replace("duckdb", "DuckDB"))).toEqual(config);
});

test("the example loads", () => {
  expect([...loadConfig("examples/prunewatch.yaml").sources.keys()]).toEqual(["lake"]);
});

test.each(["", "# nothing yet\n", "sources:\nsampling:\n  # rate: 1\n"])("%j is all defaults", (text) => {
  expect(load(text)).toMatchObject({ sources: new Map(), sampling: { rate: 0.01 } });
});

test.each([
  ["sampling:\n  rat: 1", /:2: sampling.rat is not a known key; the keys here are rate, cooldown\.$/],
  ["sources:\n  a:\n    engin: duckdb", /:3: sources.a.engin is not a known key/],
  ["sources:\n  a: { tables: {} }", /:2: sources.a.engine is missing: it must be one of duckdb/],
  ["sampling: { rate: 5% }", /:1: sampling.rate must be a number from 0 to 1/],
  ["sources:\n  a: { engine: duckdb, roots: ./x }", /:2: sources.a.roots must be a list of folders/],
  ["sources:\n  a: { engine: duckdb, budget: { time: 30 } }", /budget.time must be a number with a unit, such as 30s/],
  ["retention: { spans: 1h }", /:1: retention.spans must be from 2d to 400d\.$/],
  ["retention: { rollups: 7d }", /:1: retention.rollups must be at least as long as retention.spans/],
  ["listen: { port: 70000 }", /listen.port must be a whole number from 0 to 65535/],
  ["listen: { host: 0.0.0.0 }", /open to the network. Add tokens/],
  ["tokens:\n  - { name: a, role: send, token: short }", /:2: tokens.0.token must be at least 16/],
  [`sampling:\n  rate: ${variable("UNSET_VARIABLE")}`, /:2: set the environment variable UNSET_VARIABLE/],
  ["sources:\n\ta: 1", /:2: this is not valid YAML: Tabs/],
  ["sampling: {}\nsampling: {}", /:2: this is not valid YAML: Map keys must be unique/],
  ["- a", /the file must be a mapping/],
  ["sampling:\n  rate:\u00a01\n  cooldown: 1h", /:2: .*no-break space/],
  [Buffer.from("\ufeffsources: {}", "utf16le"), /is not UTF-8. Save it as UTF-8/],
])("a mistake is named in one line: %j", (text, message) => {
  expect(() => load(text)).toThrow(message);
});
