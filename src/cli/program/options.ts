import { Option } from "commander";
import { DEFAULT_URL } from "../../core/attributes.js";

export const config = new Option("--config <file>", "the configuration (default: prunewatch.yaml, if it is there)");
export const dataDir = new Option(
  "--data-dir <dir>",
  "the embedded store, unless DATABASE_URL is set (default: .prunewatch)",
);
export const json = new Option("--json", "print JSON, and nothing else, on stdout");
export const port = new Option("--port <n>", "the port to listen on; 0 takes a free one (default: 4318)");
export const url = new Option("--url <url>", "the service").env("PRUNEWATCH_URL").default(DEFAULT_URL);
