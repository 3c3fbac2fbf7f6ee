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
  return withSeal(format, body, sealOf(body, report, signer));
}

function withSeal(format: keyof typeof LAST_LINES, body: string, seal: Seal): string {
  return body + LAST_LINES[format](Buffer.from(JSON.stringify(seal)).toString("hex"), widthOf(body));
}

const widthOf = (csv: string): number => csv.slice(0, csv.indexOf("\n")).split(",").length;

/** The seal of a report in any format, if the report is as it was signed. It says nothing of whose key that was. */
export function openSeal(text: string): Seal | undefined {
  try {
    const { body, seal } = text.trimStart().startsWith("{") ? partsOfJson(text.trimStart()) : partsOfDocument(text);
    const { signature, ...claims } = sealSchema.parse(seal);
    // The schema passes over a key named __proto__.
    if (canonical(seal) !== canonical({ ...claims, signature })) return undefined;
    return isSignedBy(claims.key, messageOf(body, claims), signature) ? { ...claims, signature } : undefined;
  } catch {
    return undefined;
  }
}

/** Whether all readers take from the text what was signed. `JSON.parse` alone makes one value of many texts. */
function saysPlainly(text: string, value: unknown): boolean {
  const skeletonOf = (json: string): string => json.replace(/\\./g, "").replace(/"[^"]*"/g, '"');
  const [given, signed] = [text, JSON.stringify(value)].map(skeletonOf) as [string, string];
  // With a repeated key there are more strings. A parser takes its last value, and a person may read the first.
  const isRepeated = given.split('"').length !== signed.split('"').length;
  // 1e999 is signed as null, and -0 and 1.00000000000000001 as whole numbers.
  const isRespelt = given.match(/-?\d[\d.eE+-]*/g)?.some((number) => JSON.stringify(Number(number)) !== number);
  const hidesWords = text.match(/\\(u....|.)/g)?.some((escaped) => /[a-z\d]/i.test(JSON.parse(`"${escaped}"`)));
  return !isRepeated && !isRespelt && !hidesWords;
}

function partsOfJson(text: string): { body: string; seal: unknown } {
  const whole = JSON.parse(text);
  const { seal, ...report } = whole;
  return { body: canonical(report), seal: saysPlainly(text, whole) ? seal : undefined };
}

function partsOfDocument(text: string): { body: string; seal: unknown } {
  const body = text.slice(0, text.lastIndexOf("\n", text.length - 2) + 1);
  const [, hex = ""] = /prunewatch-seal.([\da-f]+)/.exec(text.slice(body.length)) ?? [];
  const seal = JSON.parse(Buffer.from(hex, "hex").toString());
  return { body, seal: text === withSeal(body.startsWith("<") ? "html" : "csv", body, seal) ? seal : undefined };
}
