import { readdirSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import { firstLineOf } from "../../core/errors.js";
import { remember } from "../../core/remember.js";
import type { Source } from "../../core/source.js";
import { Inconclusive } from "../../core/verdict.js";
import { type FileVersion, statIfPresent, versionOf } from "../../metadata/files/file-version.js";
import { changedWithin, findSnapshot } from "../../metadata/files/snapshot.js";
import { SourceFiles } from "../../metadata/files/source-files.js";
import { summaryFiles } from "../../metadata/files/summary-files.js";
import { listTable } from "../../metadata/files/table-files.js";
import type { PendingSnapshot } from "../../store/snapshots.js";
import { type AuditUnit, unitOf } from "./unit.js";

/** A writer puts its data files down first and the summary last. Until then the two are not held against each other. */
const SUMMARY_GRACE_MS = 60_000;

export interface SurveyRequest {
  source: Source;
  snapshots: PendingSnapshot[];
  looseFiles: string[];
}

export interface Survey {
  /** All that there is to audit, whether it has been or not. */
  units: AuditUnit[];
  /** The units of each snapshot, or why they cannot be told. */
  snapshots: Map<string, AuditUnit[] | "gone" | "refused">;
  /** Tables that could not be listed. */
  problems: string[];
  /** The roots that have anything in them. One that has nothing may be a disk that is not mounted. */
  filledRoots: string[];
}

/** Lists a source's files as they are now, and reads none of them. */
export async function survey({ source, snapshots, looseFiles }: SurveyRequest): Promise<Survey> {
  const sourceFiles = new SourceFiles(source);
  const units = new Map<string, AuditUnit>();
  const add = (unit: AuditUnit): AuditUnit => remember(units, unit.key, () => unit);
  const addLoose = (file: FileVersion): AuditUnit => add(unitOf({ table: null, root: sourceFiles.rootOf(file), file }));

  const problems: string[] = [];
  for (const [table, { path }] of Object.entries(source.tables)) {
    try {
      (await unitsOfTable(table, path)).forEach(add);
    } catch (error) {
      problems.push(`${source.name}.${table}: ${firstLineOf(error)}`);
    }
  }
  for (const path of looseFiles) {
    const file = versionOf(path);
    if (file && (await sourceFiles.holdsAll([file]))) addLoose(file);
  }

  // Snapshots of one table differ by their appends, so they share a listing.
  const listings = new Map<string, Promise<FileVersion[]>>();
  const list = (pattern: string): Promise<FileVersion[]> =>
    remember(listings, pattern, () => sourceFiles.list(pattern));
  const resolve = async ({ snapshot, paths }: PendingSnapshot): Promise<AuditUnit[] | "gone" | "refused"> => {
    try {
      const files = (await Promise.all(paths.map(list))).flat();
      const wasThere = findSnapshot(snapshot, files);
      return wasThere && files.some(wasThere) ? files.filter(wasThere).map(addLoose) : "gone";
    } catch (error) {
      return error instanceof Inconclusive ? "refused" : "gone";
    }
  };
  const resolved: Survey["snapshots"] = new Map();
  for (const pending of snapshots) resolved.set(pending.snapshot, await resolve(pending));
  // A query may name a table's file through a link.
  for (const unit of units.values()) if (unit.file) unit.table ??= await sourceFiles.tableOf(unit.file);
  const filledRoots = source.roots.filter((root) => statIfPresent(root)?.isDirectory() && readdirSync(root).length > 0);
  return { units: [...units.values()], snapshots: resolved, problems, filledRoots };
}

async function unitsOfTable(table: string, path: string): Promise<AuditUnit[]> {
  const { root, files } = await listTable(path);
  if (!statIfPresent(root)?.isDirectory()) throw new Error(`${path} does not exist.`);
  const summaries = root === path ? await summaryFiles(root, files) : [];
  return [
    ...files.map((file) => unitOf({ table, root, file })),
    ...summaries.flatMap((summary) => {
      const covered = files.filter((file) => file.path.startsWith(join(dirname(summary.path), sep)));
      const isAhead = (file: FileVersion): boolean =>
        file.changedNs > summary.changedNs && changedWithin([file], SUMMARY_GRACE_MS);
      const whole = unitOf({ table, root, summary }, covered.map((file) => file.path).join("\n"));
      return [whole, ...covered.filter((file) => !isAhead(file)).map((file) => unitOf({ table, root, summary, file }))];
    }),
  ];
}
