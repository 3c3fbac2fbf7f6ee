import type { Exposure } from "../../core/coverage.js";
import type { Source } from "../../core/source.js";
import { linkSnapshots, markGone, readUnreportedFiles } from "../../store/incidents/files.js";
import { raiseIncident } from "../../store/incidents/raise.js";
import { readUnresolved, recordProgress, type Unresolved } from "../../store/incidents/resolve.js";
import type { Store } from "../../store/schema.js";
import type { Survey } from "../audit/survey.js";
import { judgeFix } from "./judge-fix.js";
import { bySubject } from "./subject.js";

/** Read them before the survey: a file that joins an incident later may be newer than the survey, and not gone. */
export async function readFileIncidents(store: Store, source: Source): Promise<Unresolved[]> {
  return (await readUnresolved(store, source.name)).filter(({ files }) => files.length > 0);
}

/** Opens incidents for the flawed files that have none, and resolves those of `watched` that the audit shows fixed. */
export async function applyAudits(
  store: Store,
  source: Source,
  watched: Unresolved[],
  survey: Survey,
  known: Map<string, Exposure>,
): Promise<void> {
  for (const [subject, files] of bySubject(await readUnreportedFiles(store, source.name))) {
    const unit = survey.units.find(({ key }) => key === files[0]?.key);
    // What a log or a summary claims shows only in an audit of the whole table.
    const auditPath = unit && (unit.summary || !unit.file || unit.file.entry) ? unit.root : files[0]?.path;
    const evidence = { source, subject, files, auditPath, cause: "metadata", severity: "warning" } as const;
    await store.transaction().execute((transaction) => raiseIncident(transaction, evidence));
  }
  const flawed = [...survey.snapshots].flatMap(([snapshot, units]) =>
    (Array.isArray(units) ? units : [])
      .filter(({ key }) => known.get(key)?.flawed_columns.length)
      .map(({ key }) => ({ snapshot, key })),
  );
  await linkSnapshots(store, source.name, flawed);

  const present = new Set(watched.length > 0 ? survey.units.map(({ key }) => key) : []);
  for (const incident of watched) {
    const keys = incident.files.map(({ key }) => key);
    const gone = survey.unlisted.includes(incident.subject) ? [] : keys.filter((key) => !present.has(key));
    await markGone(store, incident.id, keys, gone);
    await recordProgress(store, incident, judgeFix(incident, source, survey, known));
  }
}
