import { count, formatBytes, percent } from "../../core/format.js";
import type { VerifiedSpan } from "../../store/verified-spans.js";
import { describeNotes } from "../describe-notes.js";
import { partOf, table } from "../output.js";
import { HIDDEN_DAY, SALES, TRIPS } from "./data.js";
import { STEPS, type Step } from "./workload.js";

/** A step, with what the application got and what the store holds of it. */
export type Played = Step & { answer: string; span: VerifiedSpan };

const groups = ({ span }: Played): string => partOf(span.groups_read, span.groups_considered);
const bytes = ({ span }: Played): string => formatBytes(span.bytes_opened ?? Number.NaN);

export function tellStory(played: Map<Step, Played>, fourOrders: string[]): string[] {
  const of = (steps: Step[]): Played[] => steps.flatMap((step) => played.get(step) ?? []);
  return [
    ...tellLayouts(of(STEPS.layouts)),
    "",
    ...fourOrders,
    "",
    ...tellTrips(of(STEPS.trips)),
    "",
    ...tellFooters(of(STEPS.footers)),
  ];
}

function revenueTable(heading: string, steps: Played[]): string[] {
  return table([
    [heading, "groups read", "bytes read", "revenue", "checksum", "verdict"],
    ...steps.map((step) => {
      const { checksum, verdict } = step.span;
      return [step.label, groups(step), bytes(step), step.answer, `${checksum?.slice(0, 15)}…`, verdict];
    }),
  ]);
}

function tellLayouts(steps: Played[]): string[] {
  const { rows, days, firstDay, groupRows, askedDay } = SALES;
  return [
    "1. The layout decides what can be skipped",
    `   sales: ${count(rows, "row")} over ${days} days from ${firstDay}, in row groups of ${count(groupRows, "row")}.`,
    `   The revenue of one product on ${askedDay}:`,
    "",
    ...revenueTable("layout", steps),
  ];
}

function tellTrips(steps: Played[]): string[] {
  const { regions, days, fileRows, groupRows } = TRIPS;
  const fullScan = steps[0]?.span.bytes_opened ?? Number.NaN;
  return [
    "2. Three ways to read less",
    `   trips: ${regions.length * days} files of ${count(fileRows, "row")} in ${fileRows / groupRows} groups each, partitioned by region and date.`,
    "",
    ...table([
      ["query", "partitions read", "groups read", "bytes read", "share", "verdict"],
      ...steps.map((step) => {
        const { partitions_read, partitions_considered, bytes_opened, verdict } = step.span;
        const partitions = partOf(partitions_read, partitions_considered);
        return [
          step.label,
          partitions,
          groups(step),
          bytes(step),
          percent(bytes_opened ?? Number.NaN, fullScan),
          verdict,
        ];
      }),
    ]),
  ];
}

function tellFooters(steps: Played[]): string[] {
  const faults = steps.filter(({ span }) => span.verdict === "mismatch");
  return [
    "3. A false footer makes the query cheaper, and wrong",
    "   The same pages, all with valid CRCs, under four footers. In `narrowed`, one group's minimum day is a day late.",
    `   The revenue of that product on ${HIDDEN_DAY}:`,
    "",
    ...revenueTable("footer", steps),
    ...faults.flatMap(({ label, answer, span }) => [
      "",
      `   Caught: on ${label} the application got ${answer}. With pruning off, the row is ${JSON.stringify(span.missing_rows?.[0])}.`,
      `   The cause is ${span.cause}:`,
      "",
      ...describeNotes({ findings: span.findings ?? [] })
        .flat()
        .map((line) => `   ${line}`),
    ]),
  ];
}
