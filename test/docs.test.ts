import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { marked } from "marked";
import { describe, expect, test, vi } from "vitest";
import { parse } from "yaml";
import { loadConfig } from "../src/cli/config/config.js";
import { program } from "../src/cli/program/program.js";
import { scratchFolders } from "./support/scratch.js";

const newFolder = scratchFolders();
const PAGES = ["README.md", ...readdirSync("docs").flatMap((name) => (name.endsWith(".md") ? `docs/${name}` : []))];

/** Options of other programs, which the docs name on their own. */
const FOREIGN_OPTIONS = ["--global", "--ignore-scripts", "--tokens"];

function tokensOf(page, type) {
  const found = [];
  marked.walkTokens(
    marked.lexer(readFileSync(page, "utf8")),
    (token) => void (token.type === type && found.push(token)),
  );
  return found;
}

const anchorsOf = (page) =>
  tokensOf(page, "heading").map(({ text }) =>
    text
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

const family = (command) => [command, ...command.commands.flatMap(family)];
const optionsOf = (command) => family(command).flatMap(({ options }) => options.map(({ long }) => long));
const optionsIn = (text) => text.replace(/"[^"]*"|'[^']*'/g, "").match(/(?<![\w-])--[a-z][a-z-]*/g) ?? [];
const childOf = (command, word) => command.commands.find((child) => [child.name(), ...child.aliases()].includes(word));

/** The words of a command line that the program does not know. */
function unknownIn(line) {
  const [first, second] = line.split(/\s+/);
  const parent = childOf(program, first);
  if (!parent) return /^(--)?help$/.test(first) ? [] : [first];
  const command = childOf(parent, second) ?? parent;
  if (command.commands.length > 0 && /^[a-z]/.test(second ?? "")) return [second];
  return optionsIn(line).filter((option) => !optionsOf(command).includes(option));
}

test("the check of commands tells a wrong one from a right one", () => {
  const lines = ["audit x --at 1", "audti x", "audit x --where y", "backfill finish x", "backfill end x --key k"];
  expect(lines.map(unknownIn)).toEqual([[], ["audti"], ["--where"], ["finish"], ["--key"]]);
});

test("the reference names every command", () => {
  const reference = readFileSync("docs/commands.md", "utf8");
  expect(program.commands.map((command) => command.name()).filter((name) => !reference.includes(`\`${name}`))).toEqual(
    [],
  );
});

describe.for(PAGES)("%s", (page) => {
  test("names only commands and options that exist", () => {
    const spans = tokensOf(page, "codespan").map(({ text }) => text);
    const blocks = tokensOf(page, "code").filter(({ lang }) => lang === "sh");
    const lines = [...spans, ...blocks.flatMap(({ text }) => text.replaceAll("\\\n", "").split("\n"))];
    const commands = lines.flatMap((line) => /^(?:\w+=\S+ |npx )*prunewatch ([^#]+)/.exec(line)?.[1] ?? []);
    const bareCommands = spans.filter((span) => childOf(program, span.split(" ")[0]) && span.includes("--"));
    expect([...commands, ...bareCommands].flatMap(unknownIn)).toEqual([]);
    const known = [...optionsOf(program), ...FOREIGN_OPTIONS, "--help"];
    const options = spans.filter((span) => span.startsWith("--")).flatMap(optionsIn);
    expect(options.filter((option) => !known.includes(option))).toEqual([]);
  });

  test("shows only configurations that load", () => {
    for (const { text } of tokensOf(page, "code").filter(({ lang }) => lang === "yaml")) {
      if ("scrape_configs" in parse(text)) continue;
      for (const [, name] of text.matchAll(/\$\{(\w+)\}/g)) {
        const url = name.includes("WEBHOOK") ? "https://example.com/hook" : "postgres://example.com/app";
        vi.stubEnv(name, name.endsWith("_URL") ? url : name.padEnd(16, "x"));
      }
      const file = join(newFolder(), "prunewatch.yaml");
      writeFileSync(file, text);
      expect(() => loadConfig(file), text).not.toThrow();
    }
  });

  test("links only to files and headings that exist", () => {
    const links = [...tokensOf(page, "link"), ...tokensOf(page, "image")].map(({ href }) => href);
    const isBroken = (href) => {
      const [path, anchor] = href.split("#");
      const target = path ? join(dirname(page), path) : page;
      return !existsSync(target) || (anchor !== undefined && !anchorsOf(target).includes(anchor));
    };
    expect(links.filter((href) => !URL.canParse(href) && isBroken(href))).toEqual([]);
  });
});
