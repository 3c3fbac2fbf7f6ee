import type { Child } from "hono/jsx";
import type { JSX } from "hono/jsx/jsx-runtime";
import { Badge, Card, Empty, Time } from "../../console/parts.js";
import { column } from "../../panels/panel.js";
import { toneOf } from "../../panels/tones.js";
import type { Report } from "../report.js";
import { bytesOf, declared, headline, nameOf } from "../wording.js";
import { ChangedFiles, WhatChanged } from "./changes.js";
import { Fault, Notes } from "./fault.js";
import { Checks, Facts, Queries, Rows } from "./parts.js";

const ENTRIES = [
  column("seq", "Entry", "text"),
  column("kind", "Event", "text"),
  column("by", "By", "text"),
  column("at", "When", "time"),
  column("hash", "Hash", "code"),
];

interface BodyProps {
  report: Report;
  /** The public key that signs this copy. */
  signer?: string;
  /** Beside the title, and under the sign-offs. */
  downloads?: Child;
  form?: Child;
}

/** The report, as the console shows it and as its HTML file has it. */
export function ReportBody({ report, signer, downloads, form }: BodyProps): JSX.Element {
  const { id, source, table, state, checks, queries, fault, bytes_read, ledger } = report;
  const [made, unmade] = [
    checks.filter(({ result }) => result !== "not_checked"),
    checks.filter(({ result }) => result === "not_checked"),
  ];
  const compared = `With pruning on, they read ${bytesOf(bytes_read.queries_before)} before the backfill and ${bytesOf(bytes_read.queries_after)} after it.`;
  return (
    <>
      <div class="heading">
        <div>
          <p class="crumbs">
            Backfill report · {source}.{table}
          </p>
          <h1>{id}</h1>
        </div>
        {downloads}
      </div>
      <div class="grid report">
        {ledger.problem && (
          <p class="card full verdict bad">
            <strong>This report cannot be relied on.</strong> {ledger.problem}
          </p>
        )}
        <Summary report={report} />
        {made.length > 0 && (
          <Card title="What was checked">
            <Checks checks={made} />
          </Card>
        )}
        {unmade.length > 0 && (
          <Card title="What was not checked">
            <Checks checks={unmade} />
          </Card>
        )}
        <Notes report={report} />
        {fault && <Fault {...fault} />}
        <WhatChanged report={report} />
        {queries.length > 0 && (
          <Card
            title="Recorded queries, replayed"
            description={bytes_read.queries_before === null ? undefined : compared}
          >
            <Queries queries={queries} />
          </Card>
        )}
        <ChangedFiles report={report} />
        {state !== "open" && (
          <Card id="sign-off" title="Sign-off">
            <SignOffs report={report} />
            {form}
          </Card>
        )}
        <Ledger report={report} signer={signer} />
      </div>
    </>
  );
}

function Summary({ report }: { report: Report }): JSX.Element {
  const { state, fault, begun, ended, abandoned, reason, layout_version, sign_offs } = report;
  const tone = toneOf(fault?.fix ? "fixed" : state === "open" ? "running" : state);
  const closed = ended ?? abandoned;
  const signers = sign_offs.map(({ by, exception }) => `${nameOf(by)}${exception ? ", with an exception" : ""}`);
  return (
    <section class={`card full verdict ${tone}`}>
      <h2>{headline(report)}</h2>
      <Facts
        facts={{
          Reason: reason,
          Declared: declared(report),
          Began: (
            <>
              <Time at={begun.at} />, by {nameOf(begun.by)}
            </>
          ),
          [abandoned ? "Abandoned" : "Ended"]: closed && (
            <>
              <Time at={closed.at} />, by {nameOf(closed.by)}
              {abandoned && `: ${abandoned.reason}`}
            </>
          ),
          "Layout version": layout_version,
          "Signed off": closed && (signers.length > 0 ? `By ${signers.join("; ")}` : "Not yet"),
        }}
      />
    </section>
  );
}

function SignOffs({ report: { sign_offs, state } }: { report: Report }): JSX.Element {
  if (sign_offs.length === 0) {
    return (
      <Empty>
        Nobody has signed this off.{" "}
        {state === "passed" ? "Its author cannot." : "It did not pass, so that takes a recorded exception."}
      </Empty>
    );
  }
  return (
    <ul class="checks">
      {sign_offs.map(({ at, by, exception }) => (
        <li>
          <span>
            <Badge state={exception ? "exception" : "signed off"} />
          </span>
          <strong>{nameOf(by)}</strong>
          <p>
            <Time at={at} />
            {exception && `: ${exception}`}
          </p>
        </li>
      ))}
    </ul>
  );
}

function Ledger({ report, signer }: BodyProps): JSX.Element {
  const { ledger, generated_at, names_erased, bytes_read } = report;
  const entries = ledger.entries.map(({ seq, kind, by, at, hash }) => ({
    seq,
    kind: kind.replace("_", " "),
    by: by.name,
    at,
    hash: `${hash.slice(0, 16)}…`,
  }));
  const description = signer && "To check this file, and the ledger against it, run: prunewatch backfill verify FILE";
  return (
    <Card title="Ledger" description={description}>
      <Rows columns={ENTRIES} rows={entries} />
      <Facts
        facts={{
          Chain: ledger.problem ?? `Intact up to its head, entry ${ledger.head.seq}`,
          Head: <code>{ledger.head.hash}</code>,
          "Signing key": signer && <code>{signer}</code>,
          Erased: names_erased && "The names of files and partitions have been erased from the store.",
          "Checks read": `${bytesOf(bytes_read.checks_before)} at the beginning${bytes_read.checks_after === null ? "" : `, and ${bytesOf(bytes_read.checks_after)} at the end`}`,
          "Report made": <Time at={generated_at} />,
        }}
      />
    </Card>
  );
}
