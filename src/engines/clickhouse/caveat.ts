import type { Mechanism } from "./switches.js";

const MAX_NAMED = 20;
/** A span can put any text where a name should be, and a verdict's detail is shown to all. */
const NAME = /^\w{1,100}$/;

/** What a match does not vouch for. */
export function caveatOf(alwaysOn: Mechanism[], dropped: string[]): string | undefined {
  const all = [...new Set(dropped)].sort();
  const named = all.filter((name) => NAME.test(name)).slice(0, MAX_NAMED);
  const rest = all.length > named.length ? [`${all.length - named.length} not named here`] : [];
  const sentences = [
    alwaysOn.length > 0 && `This version cannot turn off pruning by ${alwaysOn.join(" or ")}.`,
    all.length > 0 && `The rerun dropped these settings: ${[...named, ...rest].join(", ")}.`,
  ];
  return sentences.filter(Boolean).join(" ") || undefined;
}
