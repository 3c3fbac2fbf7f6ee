import { callsIn, type Item, keywordAt, type Level, levelsOf, nameOf, print } from "../sql/outline.js";

/** Functions that are called without brackets. */
const BARE_CALL = /^(current_\w+|localtime(stamp)?|(session_|system_)?user)$/;

export type Names = [called: string[], afterDots: string[], all: string[], text: string, afterScalars: string[]];

/** What the guard looks up. `t.f` can mean `f(t)`, where `t` is a row unless it is an expression or a function's alias. */
export function namesIn(queries: Level[]): Names {
  const levels = queries.flatMap(levelsOf);
  const namesWhere = (holds: (level: Level, at: number) => boolean): string[] => [
    ...new Set(levels.flatMap((level) => level.flatMap((item, at) => (holds(level, at) && nameOf(item)) || []))),
  ];
  const called = [...new Set(queries.flatMap(callsIn).map(({ name }) => name))];
  const aliases = namesWhere((level, at) => endsCall(level[at - (keywordAt(level, at - 1) === "as" ? 2 : 1)]));
  const scalars = new Set([...called, ...aliases]);
  const followsDot = (level: Level, at: number): boolean => level[at - 1]?.text.endsWith(".") ?? false;
  const followsRow = (level: Level, at: number): boolean => {
    const name = level[at - 1]?.text === "." && !followsDot(level, at - 2) && nameOf(level[at - 2]);
    return !!name && !scalars.has(name) && !BARE_CALL.test(name);
  };
  return [
    called,
    namesWhere(followsDot),
    namesWhere(() => true),
    queries.map(print).join(" "),
    namesWhere((level, at) => followsDot(level, at) && !followsRow(level, at)),
  ];
}

function endsCall(item: Item | undefined): boolean {
  return item?.inside ? keywordAt(item.inside, 0) !== "select" : BARE_CALL.test(nameOf(item) ?? "");
}
