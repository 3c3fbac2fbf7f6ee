import type { Command } from "commander";
import { exitWith } from "../exit-code.js";
import { json, url } from "./options.js";

export function addLayoutCommands(program: Command): void {
  program
    .command("layout")
    .description("tell how well a table's row groups can be skipped, and why a predicate does not prune")
    .argument("<path>", "a Parquet file, folder or quoted glob, or a Delta or Iceberg table")
    .option("--where <predicate>", "also read the data, and count the groups that this condition skips")
    .option("--memory <limit>", "the engine's memory, with --where (default: 1GiB)")
    .addOption(json)
    .action(async (path, options) => exitWith(await (await import("../commands/layout.js")).layout(path, options)));

  program
    .command("advise")
    .description("measure other layouts of a table against its recorded queries")
    .requiredOption("--source <name>", "a source in the service's configuration")
    .requiredOption("--table <name>", "one of its tables")
    .option("--days <n>", "take the queries of this many days (default: 30)")
    .option("--sample-rows <n>", "sample a table that has more rows than this (default: 1000000)")
    .option("--time <limit>", "try no further layout after this long (default: 10m)")
    .addOption(url)
    .addOption(json)
    .action(async (options) => exitWith(await (await import("../commands/advise.js")).advise(options)));
}
