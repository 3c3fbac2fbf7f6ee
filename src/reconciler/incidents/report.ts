import type { IncidentReport } from "../../core/incident.js";
import { shellWord } from "../../core/shell.js";
import type { Source } from "../../core/source.js";
import { ENGINES } from "../../engines/registry.js";
import { readIncident } from "../../store/incidents/read.js";
import type { Store } from "../../store/schema.js";

/** An incident, with what to do about it. */
export async function reportIncident(store: Store, id: number): Promise<IncidentReport | undefined> {
  const incident = await readIncident(store, id);
  if (!incident) return undefined;
  const reproduce =
    incident.severity === "page"
      ? `prunewatch check --incident ${id}`
      : `prunewatch audit ${shellWord(incident.audit_path ?? "")}`;
  return { ...incident, reproduce, mitigation: ENGINES[incident.engine as Source["engine"]].mitigate(incident) };
}
