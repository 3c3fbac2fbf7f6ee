import { combine, type Exposure, exposureOf } from "../../core/coverage.js";
import type { Unchecked } from "../../core/finding.js";
import type { Log } from "../../core/log.js";
import type { Source } from "../../core/source.js";
import { TimeAllowance } from "../../core/time-allowance.js";
import { Inconclusive } from "../../core/verdict.js";
import { recordProgress } from "../../store/auditors.js";
import { type AuditRecord, keepCurrent, readLooseFiles, recordAudits } from "../../store/file-audits.js";
import type { Unresolved } from "../../store/incidents/resolve.js";
import { recordCommitLabels } from "../../store/layout-labels.js";
import type { Store } from "../../store/schema.js";
import { readPendingSnapshots, recordSnapshotProgress, type SnapshotProgress } from "../../store/snapshots.js";
import { applyAudits, readFileIncidents } from "../incidents/from-audit.js";
import type { JobProcess } from "../process/job-process.js";
import { batchesOf } from "./batches.js";
import type { Survey } from "./survey.js";
import { Surveyor } from "./surveyor.js";
import { type AuditUnit, pathOf, recordOf, SETTLE_MS, sizeOf, wasWrittenWithin } from "./unit.js";

const BURST_MS = 60_000;
const SNAPSHOTS_PER_ROUND = 200;
/** A round audits for this long, or for ten times what its survey took, and then looks for what is new. */
const ROUND_MS = 5000;
const SLOWEST_BYTES_PER_SECOND = 2 ** 20;

/** Keeps the store's audits of one source up with its files. */
export class SourceAuditor {
  readonly allowance: TimeAllowance;
  private readonly surveyor: Surveyor;
  private labelled = "[]";

  constructor(
    readonly source: Source,
    private readonly store: Store,
    private readonly process: JobProcess,
    private readonly log: Log,
  ) {
    this.allowance = new TimeAllowance(source.budget.auditShare, BURST_MS);
    this.surveyor = new Surveyor(process);
  }

  /** Surveys the files and audits some of those that are new. Gives whether there is more to do right away. */
  async round(): Promise<boolean> {
    const { store, source } = this;
    const start = performance.now();
    const incidents = await readFileIncidents(store, source);
    const { survey, known } = await this.charged(() => this.survey(incidents));
    const deadline = performance.now() + Math.max(ROUND_MS, 10 * (performance.now() - start));
    // Files that queries have read come first, since their coverage is waiting.
    const read = [...survey.snapshots.values()].flatMap((units) => (Array.isArray(units) ? units : []));
    const waiting = [...new Set([...read, ...survey.units])].filter(({ key }) => !known.has(key));

    const batches = batchesOf(waiting.filter((unit) => !wasWrittenWithin(unit, SETTLE_MS)));
    while (batches.length > 0 && this.allowance.available && performance.now() < deadline) {
      for (const record of await this.charged(() => this.audit(batches.shift() ?? [])))
        known.set(record.key, exposureOf(record));
    }
    await this.label(survey);
    await applyAudits(store, source, incidents, survey, known);
    const progress = progressOf(survey, known);
    await recordSnapshotProgress(store, source.name, progress);
    await recordProgress(store, source.name, waiting.filter(({ key }) => !known.has(key)).length, survey.problems);
    return batches.length > 0 || progress.filter(({ state }) => state !== "pending").length > SNAPSHOTS_PER_ROUND / 2;
  }

  private async label({ labels }: Survey): Promise<void> {
    const seen = JSON.stringify(labels);
    if (seen !== this.labelled) await recordCommitLabels(this.store, this.source.name, labels);
    this.labelled = seen;
  }

  private async survey(incidents: Unresolved[]): Promise<{ survey: Survey; known: Map<string, Exposure> }> {
    const { store, source } = this;
    const snapshots = await readPendingSnapshots(store, source.name, SNAPSHOTS_PER_ROUND);
    // A rerun may have found a flawed file that no snapshot has named.
    const loose = incidents.filter(({ subject }) => !Object.hasOwn(source.tables, subject));
    const flawed = loose.flatMap(({ files }) => files.map(({ path }) => path));
    const looseFiles = [...(await readLooseFiles(store, source.name)), ...flawed];
    const looseFolders = loose.map(({ subject }) => subject);
    const survey = await this.surveyor.survey({ source, snapshots, looseFiles, looseFolders });
    const keys = survey.units.map(({ key }) => key);
    return { survey, known: await keepCurrent(store, source.name, keys, survey.unlisted) };
  }

  async audit(units: AuditUnit[]): Promise<AuditRecord[]> {
    const records = await this.auditInProcess(units);
    await recordAudits(this.store, this.source.name, records);
    for (const { table_name: table, path, findings } of records.filter(({ findings }) => findings.length > 0)) {
      this.log.warn({ source: this.source.name, table, path, findings: findings.length }, "false metadata");
    }
    return records;
  }

  /** A file that kills the process or outruns its limits is singled out, and listed as unchecked. */
  private async auditInProcess(units: AuditUnit[]): Promise<AuditRecord[]> {
    const { budget } = this.source;
    const seconds =
      budget.seconds + Math.ceil(units.reduce((sum, unit) => sum + sizeOf(unit), 0) / SLOWEST_BYTES_PER_SECOND);
    try {
      return await this.process.run("audit", { units, threads: budget.threads }, { ...budget, seconds });
    } catch (error) {
      if (!(error instanceof Inconclusive) || this.process.isClosed) throw error;
      if (units.length === 1) return units.map((unit) => givenUp(unit, error));
      const half = units.length >> 1;
      return [...(await this.auditInProcess(units.slice(0, half))), ...(await this.auditInProcess(units.slice(half)))];
    }
  }

  private async charged<T>(work: () => Promise<T>): Promise<T> {
    const start = performance.now();
    return work().finally(() => this.allowance.spend(performance.now() - start));
  }
}

function givenUp(unit: AuditUnit, { reason, message }: Inconclusive): AuditRecord {
  const cause = reason === "over_budget" ? "too_large" : "corrupt";
  const unchecked: Unchecked = {
    file: pathOf(unit),
    row_group: null,
    column: null,
    cause,
    message: `The audit did not finish. ${message}`,
  };
  return recordOf(unit, { findings: [], hazards: [], unchecked: [unchecked] }, 0);
}

/** A flaw shows as soon as it is found. A snapshot is `audited` only when all its files are. */
function progressOf({ snapshots }: Survey, known: Map<string, Exposure>): SnapshotProgress[] {
  return [...snapshots].map(([snapshot, units]) => {
    if (!Array.isArray(units)) return { snapshot, state: units, ...combine([]) };
    const audited = units.flatMap(({ key }) => known.get(key) ?? []);
    return { snapshot, state: audited.length === units.length ? "audited" : "pending", ...combine(audited) };
  });
}
