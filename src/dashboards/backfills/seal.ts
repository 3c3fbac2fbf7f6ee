import { hash } from "node:crypto";
import { z } from "zod";
import { isRecord } from "../../core/json.js";
import type { Report } from "./report.js";
import { isSignedBy, type Signer } from "./signer.js";

const sealSchema = z.strictObject({
  backfill: z.string(),
  ledger_head: z.strictObject({ seq: z.int().nonnegative(), hash: z.string() }),
  ledger_intact: z.boolean(),
  key: z.string(),
  signature: z.string(),
});

/** Signs a document together with the ledger's head. docs/backfills.md specifies it. */
export type Seal = z.infer<typeof sealSchema>;

export type SignedReport = Report & { seal: Seal };

const LAST_LINES = {
  html: (seal: string) => `<!-- prunewatch-seal ${seal} -->\n`,
  csv: (seal: string, width: number) => `prunewatch-seal,${seal}${",".repeat(width - 2)}\r\n`,
};
const LAST_LINE = /^(?:<!-- prunewatch-seal ([\da-f]+) -->\n|prunewatch-seal,([\da-f]+),*\r\n)$/;

/** Keys in order and no spaces, so that a formatter changes nothing. */
function canonical(value: unknown): string {
  return JSON.stringify(value, (_, member: unknown) =>
    isRecord(member) ? Object.fromEntries(Object.entries(member).sort(([a], [b]) => (a < b ? -1 : 1))) : member,
  );
}

function messageOf(body: string, claims: Omit<Seal, "signature">): string {
  return `prunewatch-seal/1\n${hash("sha256", body)}\n${canonical(claims)}`;
}

function sealOf(body: string, { id, ledger }: Report, signer: Signer): Seal {
  const claims = {
    backfill: id,
    ledger_head: ledger.head,
    ledger_intact: ledger.problem === null,
    key: signer.publicKey,
  };
  return { ...claims, signature: signer.sign(messageOf(body, claims)) };
}

export function signReport(report: Report, signer: Signer): SignedReport {
  return { ...report, seal: sealOf(canonical(report), report, signer) };
}

/** `body` ends with a line break. Its seal is a last line: a comment in HTML, and a row in CSV. */
export function signDocument(format: keyof typeof LAST_LINES, body: string, report: Report, signer: Signer): string {
  const seal = Buffer.from(JSON.stringify(sealOf(body, report, signer))).toString("hex");
  return body + LAST_LINES[format](seal, widthOf(body));
}

const widthOf = (csv: string): number => csv.slice(0, csv.indexOf("\n")).split(",").length;

/** The seal of a report in any format, if the report is as it was signed. It says nothing of whose key that was. */
export function openSeal(text: string): Seal | undefined {
  try {
    const { body, seal } = text.trimStart().startsWith("{") ? partsOfJson(text.trimStart()) : partsOfDocument(text);
    const { signature, ...claims } = sealSchema.parse(seal);
    return isSignedBy(claims.key, messageOf(body, claims), signature) ? { ...claims, signature } : undefined;
  } catch {
    return undefined;
  }
}

function partsOfJson(text: string): { body: string; seal: unknown } {
  const whole = JSON.parse(text);
  // A parser takes the last of two equal keys, and a person may read the first.
  const strings = (json: string): number => json.replace(/\\./g, "").replace(/[^"]+/g, "").length;
  const { seal, ...report } = whole;
  return { body: canonical(report), seal: strings(text) === strings(JSON.stringify(whole)) ? seal : undefined };
}

function partsOfDocument(text: string): { body: string; seal: unknown } {
  const start = text.lastIndexOf("\n", text.length - 2) + 1;
  const [, inHtml, inCsv] = LAST_LINE.exec(text.slice(start)) ?? [];
  return { body: text.slice(0, start), seal: JSON.parse(Buffer.from(inHtml ?? inCsv ?? "", "hex").toString()) };
}
