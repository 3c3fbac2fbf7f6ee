/** A spreadsheet would run text that starts like this as a formula. */
const FORMULA = /^\s*[=+\-@\t\r]/;

function cellOf(value: string | number | null): string {
  if (typeof value !== "string") return String(value ?? "");
  const text = FORMULA.test(value) ? `'${value}` : value;
  return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

export function toCsv(rows: (string | number | null)[][]): string {
  return rows.map((row) => `${row.map(cellOf).join(",")}\r\n`).join("");
}
