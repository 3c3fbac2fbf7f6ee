#!/usr/bin/env node
import { Command, CommanderError } from "commander";
import { firstLineOf } from "../core/errors.js";
import { ExitCode } from "./exit-code.js";

// Each action imports its own module, so that a command loads only what it uses.
const program = new Command("prunewatch")
  .description("Finds out whether your query engine was right to skip the data it skipped.")
  .exitOverride();

program
  .command("audit")
  .description("Hold every claim in Parquet metadata against the values.")
  .argument("<path>", "a Parquet file, a folder or a quoted glob")
  .option("--json", "print the report as JSON")
  .action(async (path: string, options: { json?: boolean }) => {
    const { audit } = await import("./commands/audit.js");
    process.exitCode = await audit(path, options);
  });

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof CommanderError)) console.error(`prunewatch: ${firstLineOf(error)}`);
  process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? ExitCode.ok : ExitCode.failure;
}
