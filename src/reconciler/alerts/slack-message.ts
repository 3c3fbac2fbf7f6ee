import { formatTime } from "../../core/format.js";
import type { Parcel } from "../../store/alerts/outbox.js";
import { runbookUrl } from "./rules.js";

/** Escaping makes a character up to five long, and Slack refuses a block of more than 3,000. */
const MAX_FACT_CHARACTERS = 300;
const WORD_JOINER = "\u2060";

/** Slack's three control characters. Unescaped, they make mentions and links. */
function escaped(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

/** Users' text as one code span. Receivers that only imitate Slack act on a bare `@name` or URL, so those are broken. */
function quoted(text: string): string {
  const characters = [...text];
  const short =
    characters.length > MAX_FACT_CHARACTERS ? `${characters.slice(0, MAX_FACT_CHARACTERS).join("")}…` : text;
  const inert = short
    .replace(/[`\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, "\ufffd")
    .replace(/@|:(?=\/\/)|www(?=\.)/gi, `$&${WORD_JOINER}`);
  return `\`${escaped(inert)}\``;
}

/** `verbatim` stops Slack from finding links and mentions in plain text. */
const markdown = (text: string): object => ({ type: "mrkdwn", text, verbatim: true });

/** The body of an incoming webhook. `text` says it all again, for notifications and for receivers without blocks. */
export function slackMessage({ id, created_at, notice }: Parcel, serviceUrl: string): object {
  const { key, alert, status, severity, title, summary, source, incident } = notice;
  const runbook_url = runbookUrl(serviceUrl, alert);
  const incident_url = incident && `${serviceUrl}/incidents/${incident}`;
  const heading = `*[${(status === "resolved" ? status : severity).toUpperCase()}] ${title}*\n${escaped(summary)}`;
  const facts = Object.entries(notice.facts).map(([caption, text]) => `${caption}: ${quoted(text)}`);
  const links = [
    ...(incident_url ? [`<${escaped(incident_url)}|Incident ${incident}>`] : []),
    `<${escaped(runbook_url)}|Runbook>`,
  ].join(" · ");
  const at = created_at.toISOString();
  return {
    text: [heading, ...facts, links].join("\n"),
    blocks: [
      { type: "section", text: markdown(heading), ...(facts.length > 0 && { fields: facts.map(markdown) }) },
      { type: "context", elements: [markdown(`${links} · prunewatch notice ${id}, ${formatTime(at)}`)] },
    ],
    unfurl_links: false,
    metadata: {
      event_type: "prunewatch_alert",
      event_payload: {
        id,
        key,
        at,
        alert,
        status,
        severity,
        drill: alert === "drill",
        source,
        incident,
        incident_url,
        runbook_url,
      },
    },
  };
}
