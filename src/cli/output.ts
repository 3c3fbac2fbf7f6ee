/** Text from spans and files must not steer the terminal. */
export function printable(text: string): string {
  return text.replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, (mark) => `\\u{${mark.codePointAt(0)?.toString(16)}}`);
}

export function print(lines: string[]): void {
  console.log(lines.map(printable).join("\n"));
}

export function report(value: object, { json }: { json?: boolean }, describe: () => string[]): void {
  if (json) console.log(JSON.stringify(value, null, 2));
  else print(describe());
}

/** Indented columns. Those that start with a digit in their last row are aligned right. */
export function table(rows: string[][]): string[] {
  const widths = rows[0]?.map((_, column) => Math.max(...rows.map((row) => row[column]?.length ?? 0))) ?? [];
  const pad = (cell: string, column: number): string =>
    /^\d/.test(rows.at(-1)?.[column] ?? "") ? cell.padStart(widths[column] ?? 0) : cell.padEnd(widths[column] ?? 0);
  return rows.map((row) => `  ${row.map(pad).join("   ")}`.trimEnd());
}

export function partOf(part: number | null | undefined, whole: number | null | undefined): string {
  return typeof part === "number" ? `${part} of ${whole ?? "?"}` : "-";
}
