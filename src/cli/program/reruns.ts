import type { Command } from "commander";
import { exitWith } from "../exit-code.js";
import { json, url } from "./options.js";

const ACTIONS = [
  ["pause", "stop rerunning samples, in every reconciler; spans are still collected"],
  ["resume", "rerun samples again"],
] as const;

export function addRerunCommands(program: Command): void {
  for (const [action, description] of ACTIONS) {
    program
      .command(action)
      .description(description)
      .option("--source <name>", "a source in the service's configuration (default: all)")
      .addOption(url)
      .addOption(json)
      .action(async (options) => exitWith(await (await import("../commands/pause.js")).switchReruns(action, options)));
  }
}
