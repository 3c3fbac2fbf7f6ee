import { ANY_COLUMN } from "../../core/columns.js";
import type { Exposure } from "../../core/coverage.js";
import { count } from "../../core/format.js";
import type { Source } from "../../core/source.js";
import { isUnder } from "../../metadata/files/source-files.js";
import type { Progress, Unresolved } from "../../store/incidents/resolve.js";
import type { Survey } from "../audit/survey.js";
import { type AuditUnit, pathOf, wasWrittenWithin } from "../audit/unit.js";
import { subjectOf } from "./subject.js";

/**
 * Whether the audit shows an incident's fix. That the flawed versions are gone is not enough: the disk may be away,
 * and their rows may have moved to a file that is yet to be read, or that cannot be.
 */
export function judgeFix(incident: Unresolved, source: Source, survey: Survey, known: Map<string, Exposure>): Progress {
  const { subject, files, flawed_columns, age } = incident;
  if (survey.unlisted.includes(subject)) return { open: "The table cannot be listed now, so no audit shows a fix." };
  const keys = new Set(files.map(({ key }) => key));
  const left = new Set(survey.units.filter(({ key }) => keys.has(key)).map(pathOf)).size;
  if (left > 0) return { open: `False claims are still there, in ${count(left, "file")}.` };

  const paths = new Set(files.map(({ path }) => path));
  const isSuccessor = (unit: AuditUnit): boolean => paths.has(pathOf(unit));
  const units = survey.units.filter(
    (unit) => isSuccessor(unit) || subjectOf({ ...unit, path: pathOf(unit) }) === subject,
  );
  const isInSight = Object.hasOwn(source.tables, subject)
    ? units.length > 0
    : [...paths].every((path) => isUnder(path, survey.filledRoots));
  if (!isInSight && !units.some(isSuccessor)) {
    return { open: "No data files can be found there now, so no audit shows a fix." };
  }

  // Waiting for what was appended since would never end on a busy table.
  const goneFor = files.reduce((least, { gone_for }) => Math.min(least, gone_for ?? 0), age);
  const unread = units.filter(
    (unit) => !known.has(unit.key) && (isSuccessor(unit) || !wasWrittenWithin(unit, goneFor)),
  );
  if (unread.length > 0)
    return { open: `The flawed files are gone. The audit is waiting for ${count(unread.length, "file")}.` };

  const hides = (column: string): boolean =>
    column === ANY_COLUMN || flawed_columns.includes(column) || flawed_columns.includes(ANY_COLUMN);
  const unchecked = units.filter(
    (unit) => known.get(unit.key)?.unchecked_columns.some(hides) && (isSuccessor(unit) || wasWrittenWithin(unit, age)),
  );
  if (unchecked.length > 0) {
    return { open: `The flawed files are gone, but the audit cannot check ${count(unchecked.length, "newer file")}.` };
  }
  const rewritten = new Set(units.filter(isSuccessor).map(pathOf)).size;
  const fates = Object.entries({ rewritten, removed: paths.size - rewritten }).filter(([, files]) => files > 0);
  const what = fates.map(([fate, files]) => `${count(files, "file")} ${fate}`).join(" and ");
  return { fixed: `A new audit finds no false claim, with ${what}.` };
}
