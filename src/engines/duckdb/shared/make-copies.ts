import { ANY_COLUMN } from "../../../core/columns.js";
import { remember } from "../../../core/remember.js";
import { isUnchanged } from "../../../metadata/files/file-version.js";
import type { SharingRequest } from "../../engine.js";
import { rowsOf } from "../catalogue.js";
import type { Context } from "../context.js";
import type { Prepared } from "../prepare.js";
import { restoreSettings, Sandbox } from "../sandbox.js";
import { isAmong } from "../sql/columns-used.js";
import { vettedText } from "../sql/guard.js";
import { deskFor, discardSandbox } from "../workbench.js";
import { type Column, Copier, countRows, describe } from "./copier.js";
import { type Copy, copyFor, dropCopies, hasCopies, keepCopies } from "./copies.js";
import { type Scan, scansToShare } from "./scans.js";

/** Copying a column costs up to six scans of it, and saves most of each later one. */
const LEAST_READERS = 8;
/** The rest of `budget.memory` is for the queries. */
const MEMORY_SHARE = 0.6;
/** A guess that spares attempts which cannot fit. What counts is the size that the engine then reports. */
const BYTES_PER_VALUE = 8;

export interface Demand {
  prepared: Prepared;
  /** How many such queries wait. */
  count: number;
}

type Reader = Scan & { count: number; settings: Context["settings"] };

const countOf = (readers: Reader[]): number => readers.reduce((total, { count }) => total + count, 0);

/** Replaces the copies with those that the waiting queries would gain by. True if there are any afterwards. */
export async function makeCopies(demands: Demand[], { source, scratch }: SharingRequest): Promise<boolean> {
  const scans = popularScans(demands);
  const settings = scans[0]?.[0]?.settings;
  if (!settings || !scans.some(lacksCopy)) return hasCopies();
  dropCopies();
  discardSandbox();
  const sandbox = await Sandbox.create(source.budget, scratch);
  const byKey = new Map<string, Copy>();
  const room = MEMORY_SHARE * source.budget.memoryBytes;
  let isKept = false;
  try {
    await restoreSettings(sandbox.connection, settings);
    // A copy that spills is no faster than the files.
    await sandbox.connection.run("SET temp_directory = ''; SET enable_external_file_cache = false");
    await sandbox.lockTo(scans.flatMap(([first]) => first?.files ?? []));
    await sandbox.switchTo("reference");
    for (const [index, readers] of scans.entries()) {
      const [{ key, files }] = readers as [Reader];
      const copy = await copyScan(sandbox, `copy${index}`, readers, room - (await bytesHeld(sandbox)));
      if (copy && files.every(isUnchanged)) byKey.set(key, copy);
    }
    const bytes = await bytesHeld(sandbox);
    isKept = byKey.size > 0 && bytes <= room;
    if (isKept) keepCopies({ sandbox, byKey }, bytes);
    return isKept;
  } finally {
    sandbox.profile.clear();
    if (!isKept) sandbox.close();
  }
}

/** The readers of each scan that has enough, most first. A sandbox has one set of settings, so the first's are taken. */
function popularScans(demands: Demand[]): Reader[][] {
  const byKey = new Map<string, Reader[]>();
  for (const { prepared, count } of demands) {
    const { settings } = prepared.context;
    for (const scan of scansToShare(prepared)) remember(byKey, scan.key, () => []).push({ ...scan, count, settings });
  }
  const scans = [...byKey.values()].filter((readers) => countOf(readers) >= LEAST_READERS);
  const settingsOf = (readers?: Reader[]): string => JSON.stringify(readers?.[0]?.settings);
  return scans
    .sort((a, b) => countOf(b) - countOf(a))
    .filter((readers) => settingsOf(readers) === settingsOf(scans[0]));
}

function lacksCopy(readers: Reader[]): boolean {
  return countOf(readers.filter((reader) => !copyFor(reader))) >= LEAST_READERS;
}

async function copyScan(sandbox: Sandbox, view: string, readers: Reader[], room: number): Promise<Copy | undefined> {
  const [{ select, settings }] = readers as [Reader];
  const text = await vettedText(select, (await deskFor(settings)).parser);
  const [columns, rows] = [await describe(sandbox, text), await countRows(sandbox, text)];
  const popularWith = (some: Reader[]): Column[] =>
    columns.filter(({ name }) => countOf(some.filter(({ used }) => isAmong(used, name))) >= LEAST_READERS);
  // A few `SELECT *` on a wide table must not cost the other queries their copy.
  const wanted = [readers, readers.filter(({ used }) => !used.includes(ANY_COLUMN))]
    .map(popularWith)
    .find(({ length }) => length * rows * BYTES_PER_VALUE <= room);
  if (!wanted?.length) return undefined;
  await new Copier(sandbox, view, text, columns).copy(wanted, rows);
  return { view, lacks: columns.filter((column) => !wanted.includes(column)).map(({ name }) => name) };
}

async function bytesHeld({ connection }: Sandbox): Promise<number> {
  const [row] = await rowsOf<{ bytes: string }>(
    connection,
    "SELECT sum(memory_usage_bytes) AS bytes FROM duckdb_memory()",
  );
  return Number(row?.bytes);
}
