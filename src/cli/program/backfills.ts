import { type Command, Option } from "commander";
import { exitWith } from "../exit-code.js";
import { json, url } from "./options.js";

const load = () => import("../commands/backfill/commands.js");

export function addBackfillCommands(program: Command): void {
  const backfill = program
    .command("backfill")
    .description("check a rewrite of a table, and give an auditor the evidence");
  const command = (name: string, description: string): Command =>
    backfill.command(name).description(description).addOption(url).addOption(json);
  const about = (name: string, description: string): Command =>
    command(name, description).argument("<id>", "your name for the backfill");
  const by = new Option("--by <who>", "your name, where no token gives it");

  about("begin", "record the table before the backfill writes")
    .requiredOption("--source <name>", "a source in the service's configuration")
    .requiredOption("--table <name>", "one of its tables")
    .addOption(by)
    .requiredOption("--reason <text>", "why, for the auditor")
    .option("--where <predicate>", "the rows that may change; a change to any other fails")
    .option("--expect-unchanged", "any change of content fails, as for a compaction")
    .option("--no-appends", "nothing else writes to the table meanwhile, so every new file is the backfill's")
    .option("--layout-version <name>", "the table's layout version once it has ended")
    .action(async (id, options) => exitWith(await (await load()).begin(id, options)));

  about("end", "make the checks and wait for them; exit 0 passed, 1 failed, 3 incomplete")
    .addOption(by)
    .action(async (id, options) => exitWith(await (await load()).end(id, options)));

  about("report", "print the report, or write it as a signed file")
    .addOption(new Option("--html <file>", "write one self-contained page").conflicts("json"))
    .addOption(new Option("--csv <file>", "write one table").conflicts("json"))
    .action(async (id, options) => exitWith(await (await load()).show(id, options)));

  command("verify", "exit 1 if a report was altered, or the ledger rewritten since")
    .argument("<report>", "a JSON, HTML or CSV report")
    .option("--key <key>", "the public key that must have signed it, as backfill key prints it, or a file with it")
    .option("--offline", "do not ask the service")
    .action(async (file, options) => {
      const { verify } = await import("../commands/backfill/verify.js");
      exitWith(await verify(file, options));
    });

  about("sign-off", "accept a backfill that somebody else made")
    .addOption(by)
    .option("--exception <text>", "why it is accepted, though it did not pass")
    .action(async (id, options) => exitWith(await (await load()).signOff(id, options)));

  about("abandon", "close a backfill without checks, which leaves its changes undeclared")
    .addOption(by)
    .requiredOption("--reason <text>", "why")
    .action(async (id, options) => exitWith(await (await load()).abandon(id, options)));

  command("list", "list the newest backfills and undeclared changes").action(async (options) =>
    exitWith(await (await load()).list(options)),
  );

  command("key", "print the public key that reports are signed with").action(async (options) =>
    exitWith(await (await load()).key(options)),
  );
}
