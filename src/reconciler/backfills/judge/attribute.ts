import { byPartition, type MeasuredFile, without } from "../table-file.js";
import type { Lens } from "./lens.js";

/** How a table's files differ from those at `begin`. */
export interface Difference {
  before: MeasuredFile[];
  /** Removed, or since rewritten. */
  gone: MeasuredFile[];
  /** At a path that was there before. Such a file is never an append. */
  rewritten: MeasuredFile[];
  added: MeasuredFile[];
  /** Came and went while the backfill was open, in that order. */
  passing: MeasuredFile[];
}

/** Old files and new files that are to hold the same rows. */
export interface Account {
  gone: MeasuredFile[];
  rewritten: MeasuredFile[];
  added: MeasuredFile[];
  passing: MeasuredFile[];
}

export interface Attribution {
  appended: MeasuredFile[];
  /** Appends that the backfill then compacted. */
  absorbed: MeasuredFile[];
  /** Where no choice of appends leaves the rows as they were. */
  unbalanced: Account[];
}

export function differenceOf(before: MeasuredFile[], after: MeasuredFile[], arrivals: MeasuredFile[]): Difference {
  const paths = new Set(before.map(({ path }) => path));
  const isNew = ({ path }: MeasuredFile): boolean => !paths.has(path);
  const fresh = without(after, before);
  const passing = without(arrivals, after).filter(isNew);
  return {
    before,
    gone: without(before, after),
    rewritten: fresh.filter((file) => !isNew(file)),
    added: fresh.filter(isNew),
    passing,
  };
}

/**
 * Tells the backfill's files from appends by their content: the backfill's are those that add up to the rows that had
 * to stay. Each partition is tried alone, and what is left is tried together, since rows may change partitions.
 */
export function attribute(difference: Difference, lens: Lens): Attribution {
  const { gone, rewritten, added, passing } = difference;
  // A passing file that only repeats rows of earlier ones is a step of the backfill, and no append.
  const earlier = lens.span(passing.length > 0 ? lens.condense(gone) : []);
  const arrivals = passing.filter((file) => lens.knows(file) && earlier.add(file));
  const accounts = accountsOf({
    gone: gone.filter(lens.sees),
    rewritten: rewritten.filter(lens.sees),
    added: added.filter(lens.sees),
    passing: arrivals,
  });

  const absorbed: MeasuredFile[] = [];
  const spare: Account = { gone: [], rewritten: [], added: [], passing: [] };
  const unbalanced: Account[] = [];
  for (const account of accounts) {
    const used = account.gone.length + account.rewritten.length > 0 ? balance(account, lens) : [];
    if (!used) unbalanced.push(account);
    else {
      absorbed.push(...account.passing.filter((file) => used.includes(file)));
      spare.added.push(...without(account.added, used));
      spare.passing.push(...without(account.passing, used));
    }
  }
  if (unbalanced.length === 0) return { appended: spare.added, absorbed, unbalanced };

  const rest = together([...unbalanced, spare]);
  const used = balance(rest, lens);
  if (used)
    return {
      appended: without(rest.added, used),
      absorbed: [...absorbed, ...rest.passing.filter((file) => used.includes(file))],
      unbalanced: [],
    };
  // Where rows left their partitions and nothing took their place, the files elsewhere are likely what became of them.
  const hasMoved =
    unbalanced.every((account) => account.rewritten.length + account.added.length === 0) && spare.added.length > 1;
  return hasMoved ? { appended: [], absorbed, unbalanced: [rest] } : { appended: spare.added, absorbed, unbalanced };
}

/** With nothing declared there is no content to go by, so only a file in a partition that lost none is an append. */
export function attributeByPartition({ gone, added }: Difference): Attribution {
  const touched = byPartition(gone);
  return { appended: added.filter(({ partition }) => !touched.has(partition)), absorbed: [], unbalanced: [] };
}

/** With `--no-appends` every new file is the backfill's, and one that came and went was a step of it. */
export function attributeAll({ gone, rewritten, added }: Difference, lens: Lens | undefined): Attribution {
  const none = { appended: [], absorbed: [], unbalanced: [] };
  if (!lens) return none;
  const [old, inPlace, fresh] = [gone.filter(lens.sees), rewritten.filter(lens.sees), added.filter(lens.sees)];
  const isOff = (account: Account): boolean => !lens.same(account.gone, [...account.rewritten, ...account.added]);
  const unbalanced = accountsOf({ gone: old, rewritten: inPlace, added: fresh, passing: [] }).filter(isOff);
  return isOff(together(unbalanced)) ? { ...none, unbalanced } : none;
}

/** The added and passing files with which the old rows equal the new, if there are such. */
function balance({ gone, rewritten, added, passing }: Account, lens: Lens): MeasuredFile[] | undefined {
  if (lens.same(gone, [...rewritten, ...added])) return added;
  const found = lens.span([...added, ...passing]).find(lens.parity([...gone, ...rewritten]));
  const isUsed = (file: MeasuredFile): boolean => found?.includes(file) ?? false;
  return found && lens.same([...gone, ...passing.filter(isUsed)], [...rewritten, ...added.filter(isUsed)])
    ? found
    : undefined;
}

function accountsOf(whole: Account): Account[] {
  const [gone, rewritten, added, passing] = [whole.gone, whole.rewritten, whole.added, whole.passing].map(byPartition);
  return [...byPartition(Object.values(whole).flat()).keys()].map((partition) => ({
    gone: gone?.get(partition) ?? [],
    rewritten: rewritten?.get(partition) ?? [],
    added: added?.get(partition) ?? [],
    passing: passing?.get(partition) ?? [],
  }));
}

function together(accounts: Account[]): Account {
  const all = (part: keyof Account): MeasuredFile[] => accounts.flatMap((account) => account[part]);
  return { gone: all("gone"), rewritten: all("rewritten"), added: all("added"), passing: all("passing") };
}
