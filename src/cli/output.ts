/** Text from spans and files must not steer the terminal. */
export function printable(text: string): string {
  return text.replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, (mark) => `\\u{${mark.codePointAt(0)?.toString(16)}}`);
}

export function print(lines: string[]): void {
  console.log(lines.map(printable).join("\n"));
}

export function report(value: object, { json }: { json?: boolean }, describe: () => string[]): void {
  if (json) console.log(JSON.stringify(value, null, 2));
  else print(describe());
}

/** The lines of each paragraph that has any, with an empty line between. */
export function paragraphs(all: string[][]): string[] {
  return all.flatMap((lines) => (lines.length > 0 ? ["", ...lines] : [])).slice(1);
}

/** Indented columns. Those that start with a digit in their last row are aligned right. */
export function table(rows: string[][]): string[] {
  const widths = rows[0]?.map((_, column) => Math.max(...rows.map((row) => row[column]?.length ?? 0))) ?? [];
  const pad = (cell: string, column: number): string =>
    /^[<>]?\d/.test(rows.at(-1)?.[column] ?? "")
      ? cell.padStart(widths[column] ?? 0)
      : cell.padEnd(widths[column] ?? 0);
  return rows.map((row) => `  ${row.map(pad).join("   ")}`.trimEnd());
}

export function partOf(part: number | null | undefined, whole: number | null | undefined): string {
  return typeof part === "number" ? `${part} of ${whole ?? "?"}` : "-";
}

export function checkLine(ok: boolean, subject: string, detail: string): string {
  return `${ok ? "ok  " : "FAIL"}  ${subject}: ${detail}`;
}
