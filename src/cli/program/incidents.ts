import { type Command, Option } from "commander";
import { exitWith } from "../exit-code.js";
import { json, url } from "./options.js";

const load = () => import("../commands/incidents.js");

export function addIncidentCommands(program: Command): void {
  const incidents = program.command("incidents").description("list and show incidents, and mute their alerts");

  incidents
    .command("list", { isDefault: true })
    .description("list the unresolved incidents, or show one")
    .alias("show")
    .argument("[id]", "the incident to show")
    .option("--all", "list the last 100 resolved ones too")
    .addOption(url)
    .addOption(json)
    .action(async (id, options) => exitWith(await (await load()).incidents(id, options)));

  const muting = (name: string, kind: string, description: string): Command =>
    incidents
      .command(name)
      .description(description)
      .argument("<id>", "the incident")
      .requiredOption("--note <text>", "why, for whoever comes next")
      .option("--by <who>", "your name, where no token gives it")
      .addOption(url)
      .addOption(json)
      .action(async (id, options) => exitWith(await (await load()).mute(id, kind, options)));

  muting("acknowledge", "acknowledged", "stop its alerts until it gets worse").alias("ack");
  muting("silence", "silenced", "stop its alerts for a time").addOption(
    new Option("--for <time>", "how long, up to 30d").default("4h"),
  );
  muting("unmute", "unmuted", "let it alert again");

  program
    .command("label")
    .description("give a table's layout a version from now on, or list the labels")
    .argument("[version]", "your name for the layout, such as sorted-by-day")
    .option("--source <name>", "a source in the service's configuration")
    .option("--table <name>", "one of its tables")
    .addOption(url)
    .addOption(json)
    .action(async (version, options) => exitWith(await (await import("../commands/label.js")).label(version, options)));
}
