#!/usr/bin/env node
import { CommanderError } from "commander";
import { firstLineOf } from "../core/errors.js";
import { ExitCode, exitWith } from "./exit-code.js";
import { printable } from "./output.js";
import { program } from "./program/program.js";

/** SQL that opens with a `--` comment would be taken for an option. */
const asOperand = (argument: string): string =>
  argument.startsWith("--") && argument.includes("\n") ? ` ${argument}` : argument;

try {
  await program.parseAsync(process.argv.map(asOperand));
} catch (error) {
  if (!(error instanceof CommanderError)) console.error(`prunewatch: ${printable(firstLineOf(error))}`);
  exitWith(error instanceof CommanderError && error.exitCode === 0 ? ExitCode.ok : ExitCode.failure);
}
