import type { Command } from "commander";
import { exitWith } from "../exit-code.js";
import { config, json, url } from "./options.js";

export function addAlertCommands(program: Command): void {
  program
    .command("drill")
    .description("plant a fault in scratch data, and prove that it is caught and that the alert goes out")
    .addOption(url)
    .option("--alertmanager <url>", "also wait for the alert to reach this Alertmanager")
    .option("--wait <time>", "how long the alert may take (default: 30s, or 4m with --alertmanager)")
    .addOption(json)
    .action(async (options) => exitWith(await (await import("../commands/drill.js")).drill(options)));

  program
    .command("dashboards")
    .description("the dashboards and alert rules, for Grafana and Prometheus")
    .command("export")
    .description("write Grafana's dashboards and provisioning, and Prometheus's rules")
    .requiredOption("--out <dir>", "where to; files of an earlier export are replaced")
    .addOption(config)
    .addOption(json)
    .action(async (options) => exitWith((await import("../commands/export-dashboards.js")).exportDashboards(options)));
}
