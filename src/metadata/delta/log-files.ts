import { basename } from "node:path";
import { UsageError } from "../../core/errors.js";
import { remember } from "../../core/remember.js";
import { corrupt } from "../auditor/unreadable.js";
import type { FileVersion } from "../files/file-version.js";
import { DELTA_LOG } from "../files/find-log.js";
import { byPath, childOf } from "../files/location.js";
import { filesIn } from "../files/storage.js";

const COMMIT = /^(\d{20})\.json$/;
const CHECKPOINT = /^(\d{20})\.checkpoint\.(?:parquet|\d{10}\.(\d{10})\.parquet|[\da-f-]{36}\.(?:json|parquet))$/;
const COMPACTION = /^(\d{20})\.(\d{20})\.compacted\.json$/;

export interface LogFiles {
  /** By version, ascending. */
  commits: Map<number, FileVersion>;
  /** Those that have all their parts, by version, ascending. */
  checkpoints: Map<number, FileVersion[]>;
  compactions: { first: number; last: number; file: FileVersion }[];
}

/** What a reader replays to reach one version. */
export interface Segment {
  version: number;
  checkpoint: FileVersion[];
  commits: FileVersion[];
  /** Files that a reader may take in place of some of the commits. */
  compactions: FileVersion[];
}

/** `_last_checkpoint` is only a hint, and may be stale, so the folder is listed. */
export async function listLog(root: string): Promise<LogFiles> {
  const log: LogFiles = { commits: new Map(), checkpoints: new Map(), compactions: [] };
  const partial = new Map<string, FileVersion[]>();
  for (const file of (await filesIn(childOf(root, DELTA_LOG))).sort(byPath)) {
    const name = basename(file.path);
    const [, commit] = COMMIT.exec(name) ?? [];
    const [, checkpoint, parts] = CHECKPOINT.exec(name) ?? [];
    const [, first, last] = COMPACTION.exec(name) ?? [];
    if (commit) log.commits.set(Number(commit), file);
    if (first) log.compactions.push({ first: Number(first), last: Number(last), file });
    if (!checkpoint || file.size === 0) continue;
    const found = remember(partial, parts ? `${checkpoint}.${parts}` : name, () => []);
    if (found.push(file) === Number(parts ?? 1)) log.checkpoints.set(Number(checkpoint), found);
  }
  return log;
}

export function segmentAt(log: LogFiles, wanted: string | undefined): Segment {
  const checkpoints = [...log.checkpoints.keys()];
  const latest = Math.max([...log.commits.keys()].at(-1) ?? -1, checkpoints.at(-1) ?? -1);
  if (latest < 0) throw corrupt(`${DELTA_LOG} holds no commit`);
  const version = wanted === undefined ? latest : Number(wanted);
  if (!/^\d+$/.test(wanted ?? "0") || version > latest) {
    throw new UsageError(`The table has no version ${wanted}. Its latest is ${latest}.`);
  }
  const start = checkpoints.findLast((one) => one <= version) ?? -1;
  const commits: FileVersion[] = [];
  for (let next = start + 1; next <= version; next++) {
    const commit = log.commits.get(next);
    if (!commit && version < latest)
      throw new UsageError(`The table's log no longer reaches back to version ${version}.`);
    if (!commit) throw corrupt(`commit ${next} is missing from the log`);
    commits.push(commit);
  }
  const compactions = log.compactions.filter(({ first, last }) => first > start && last <= version);
  return {
    version,
    checkpoint: log.checkpoints.get(start) ?? [],
    commits,
    compactions: compactions.map(({ file }) => file),
  };
}
