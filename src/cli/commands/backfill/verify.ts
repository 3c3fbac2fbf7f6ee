import { isUtf8 } from "node:buffer";
import { existsSync, readFileSync } from "node:fs";
import { codeOf, messageOf, UsageError } from "../../../core/errors.js";
import type { LedgerReport } from "../../../dashboards/backfills/routes.js";
import { openSeal, type Seal } from "../../../dashboards/backfills/seal.js";
import { defaultKeyFile, PUBLIC_KEY, Signer } from "../../../dashboards/backfills/signer.js";
import { fetchReport } from "../../api-client.js";
import { ExitCode } from "../../exit-code.js";
import { report } from "../../output.js";

const LEDGER_SECONDS = 300;

export interface VerifyOptions {
  url: string;
  json?: boolean;
  key?: string;
  offline?: boolean;
}

interface Finding {
  check: "signature" | "signer" | "ledger";
  /** `skipped` leaves the verdict as it is. */
  result: "ok" | "altered" | "unconfirmed" | "skipped";
  detail: string;
}

type Answer = LedgerReport | { result: "skipped" | "unconfirmed"; why: string };

/** Anybody can sign an altered report with a key of their own, so a report is intact only once its key is confirmed. */
export async function verify(file: string, options: VerifyOptions): Promise<number> {
  const expected = options.key === undefined ? undefined : readKey(options.key);
  const bytes = read(file);
  const seal = isUtf8(bytes) ? openSeal(bytes.toString()) : undefined;
  const checks: Finding[] = [];
  if (seal) {
    const service: Answer = options.offline
      ? { result: "skipped", why: "--offline was given." }
      : await ask(options.url, seal);
    const detail = `The report on ${seal.backfill} is as it was signed.`;
    checks.push(
      { check: "signature", result: "ok", detail },
      judgeSigner(seal, expected, service),
      judgeLedger(seal, service),
    );
  } else {
    checks.push({ check: "signature", result: "altered", detail: whyUnsealed(bytes) });
  }
  const verdict =
    (["altered", "unconfirmed"] as const).find((bad) => checks.some(({ result }) => result === bad)) ?? "intact";
  report({ verdict, checks, seal: seal ?? null }, options, () => [
    `${file}: ${verdict}`,
    ...checks.map(({ check, result, detail }) => `  ${check.padEnd(10)} ${result.padEnd(12)} ${detail}`),
  ]);
  return { intact: ExitCode.ok, altered: ExitCode.fault, unconfirmed: ExitCode.undecided }[verdict];
}

/** An editor, a mail program or git may save a report in another way, which should not be taken for a forgery. */
function whyUnsealed(bytes: Buffer): string {
  const advice = "Get the report again, and keep it byte for byte.";
  if (!isUtf8(bytes)) return `The file is not UTF-8, as every report is when it is signed. ${advice}`;
  const lines = [
    ...bytes
      .toString()
      .trim()
      .split(/\r\n?|\n/),
    "",
  ];
  const [asHtml, asCsv] = [lines.join("\n"), `\ufeff${lines.join("\r\n")}`];
  return (openSeal(asHtml) ?? openSeal(asCsv))
    ? `The file was saved again with other line endings or a byte-order mark. ${advice}`
    : "The file is not as it was signed, or is no report.";
}

/** A service that is there and will not say is not the same as none. */
function ask(url: string, { ledger_head: { seq, hash } }: Seal): Promise<Answer> {
  const path = `/api/ledger?${new URLSearchParams({ seq: String(seq), hash })}`;
  return fetchReport<LedgerReport>(url, path, "key", { seconds: LEDGER_SECONDS }).catch((error: unknown) => {
    if (messageOf(error).startsWith("--url")) throw error;
    if (/^(No service|What) answers/.test(messageOf(error)))
      return { result: "skipped", why: `no service answers at ${url}.` };
    return { result: "unconfirmed", why: `${messageOf(error)} Or give --offline.` };
  });
}

function judgeSigner({ key }: Seal, expected: string | undefined, service: Answer): Finding {
  const finding = (result: Finding["result"], detail: string): Finding => ({ check: "signer", result, detail });
  if (expected)
    return key === expected
      ? finding("ok", "It was signed with the key that you gave.")
      : finding("altered", `It was signed with ${key}, and not with the key that you gave.`);
  if ("key" in service) {
    if (key === service.key) return finding("ok", "It was signed with the service's key.");
    return finding(
      "altered",
      `It was signed with ${key}, which is not the service's key. If it once was, give it with --key.`,
    );
  }
  if (existsSync(defaultKeyFile()) && new Signer().publicKey === key)
    return finding("ok", "It was signed with this machine's own key.");
  return finding(
    "unconfirmed",
    `It was signed with ${key}, which could be anybody's. Give --key what prunewatch backfill key prints.`,
  );
}

function judgeLedger({ ledger_head, ledger_intact }: Seal, service: Answer): Finding {
  const finding = (result: Finding["result"], detail: string): Finding => ({ check: "ledger", result, detail });
  if (!ledger_intact) return finding("altered", "The ledger was already broken when the report was made.");
  if ("why" in service) return finding(service.result, `It was not held against the ledger: ${service.why}`);
  return service.problem
    ? finding("altered", service.problem)
    : finding("ok", `The ledger is intact, and still holds the report's head, entry ${ledger_head.seq}.`);
}

function read(file: string): Buffer {
  try {
    return readFileSync(file);
  } catch (error) {
    throw new UsageError(`Cannot read ${file} (${codeOf(error)}).`);
  }
}

function readKey(given: string): string {
  const key = given.startsWith("ed25519:") ? given : read(given).toString().trim();
  if (!PUBLIC_KEY.test(key))
    throw new UsageError("--key must be what prunewatch backfill key prints, or a UTF-8 file with that.");
  return key;
}
