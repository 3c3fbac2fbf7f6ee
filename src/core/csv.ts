import Papa from "papaparse";

/** What a spreadsheet would run. Papa's own pattern misses a cell of several lines. */
const FORMULA = /^\s*[=+\-@＝＋－＠]|^[\t\r]/;

/** Text that looks like a formula gets an apostrophe before it. The byte-order mark makes Excel read it as UTF-8. */
export function toCsv(header: string[], rows: unknown[][]): string {
  const quotes = (value: unknown): boolean => typeof value === "string";
  return `\uFEFF${Papa.unparse([header, ...rows], { escapeFormulae: FORMULA, quotes })}\r\n`;
}
