import { createRequire } from "node:module";
import { Command, Option } from "commander";
import { exitWith } from "../exit-code.js";
import { addAlertCommands } from "./alerts.js";
import { addBackfillCommands } from "./backfills.js";
import { addIncidentCommands } from "./incidents.js";
import { addLayoutCommands } from "./layout.js";
import { config, dataDir, json, port, url } from "./options.js";
import { addRerunCommands } from "./reruns.js";

const { version, description } = createRequire(import.meta.url)("../../../package.json");

// Each action imports its own module, so that a command loads only what it uses.
export const program = new Command("prunewatch")
  .description(description)
  .version(version)
  .configureOutput({
    outputError: (message, write) =>
      write(
        `${message
          .replace(/^error/, "prunewatch")
          .trim()
          .replaceAll("\n", " ")}\n`,
      ),
  })
  .exitOverride();

program
  .command("demo")
  .description("write sample data, plant faults in it, and catch them")
  .option("--once", "exit when done, and do not go on serving")
  .addOption(port)
  .action(async (options) => exitWith(await (await import("../commands/demo.js")).demo(options)));

program
  .command("serve")
  .description("collect spans, and rerun the samples")
  .addOption(config)
  .addOption(port)
  .option("--grpc-port <n>", "the port for OTLP over gRPC (default: 4317 if --port is 4318, and otherwise none)")
  .addOption(dataDir)
  .addOption(new Option("--only <part>", "run one part").choices(["collector", "reconciler", "dashboards"]))
  .action(async (options) => exitWith(await (await import("../commands/serve.js")).serve(options)));

program
  .command("check")
  .description("run one query with pruning on and off, and compare")
  .argument("[sql]", "one SELECT")
  .option(
    "--table <name=path>",
    "a Parquet file, folder or glob, or a Delta or Iceberg table; repeatable",
    (table, all: string[] = []) => [...all, table],
  )
  .addOption(config)
  .option("--source <name>", "a source in the configuration")
  .option("--columns <names>", "on PyArrow, in place of the query: the columns, with commas between")
  .option("--filters <list>", "on PyArrow: filters as read_table takes them")
  .option("--from <table>", "on PyArrow: the table, if there are several")
  .option("--python <program>", "on PyArrow: the interpreter (default: python3)")
  .option("--time <limit>", "stop after this long (default: 30s)")
  .option("--memory <limit>", "the engine's memory (default: 1GiB)")
  .addOption(
    new Option(
      "--incident <id>",
      "rerun an incident's newest query in the service, without printing its literals",
    ).conflicts(["table", "config", "source", "columns", "filters", "from", "time", "memory"]),
  )
  .addOption(url)
  .addOption(json)
  .action(async (sql, options, command: Command) => {
    if (options.incident === undefined)
      return exitWith(await (await import("../commands/check.js")).check(sql ?? "", options));
    if (sql !== undefined) command.error("error: give either a query or --incident, and not both");
    exitWith(await (await import("../commands/incidents.js")).checkIncident(options.incident, options));
  });

program
  .command("audit")
  .description("hold every claim in Parquet metadata against the values")
  .argument("<path>", "a Parquet file, folder or quoted glob, or a Delta or Iceberg table")
  .option("--at <version>", "a Delta version or an Iceberg snapshot id (default: the latest)")
  .addOption(json)
  .action(async (path, options) => exitWith(await (await import("../commands/audit.js")).audit(path, options)));

program
  .command("status")
  .description("count spans and verdicts, and list the newest mismatches")
  .addOption(url)
  .addOption(json)
  .action(async (options) => exitWith(await (await import("../commands/status.js")).status(options)));

program
  .command("doctor")
  .description("test the configuration, and tell what stops spans from being replayed")
  .addOption(config)
  .addOption(url)
  .addOption(json)
  .action(async (options) => exitWith(await (await import("../commands/doctor.js")).doctor(options)));

program
  .command("migrate")
  .description("bring the store's schema up to date")
  .addOption(dataDir)
  .addOption(json)
  .action(async (options) => exitWith(await (await import("../commands/migrate.js")).migrate(options)));

addIncidentCommands(program);
addRerunCommands(program);
addAlertCommands(program);
addLayoutCommands(program);
addBackfillCommands(program);
