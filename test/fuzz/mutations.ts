import type { Random } from "./fuzz.js";

/** Edges of bytes, of little-endian integers and of varints, and the header of a long Thrift list. */
const ODD_BYTES =
  "00 01 0f 20 40 7f 80 ff 0000 ffff ffffff7f 00000080 ffffffff feffffff07 feffff3f ffffffffffffffffff01 fcffffff07"
    .split(" ")
    .map((hex) => Buffer.from(hex, "hex"));
const ODD_NUMBERS = [0, 1, -1, 2, 3, 7, 12, 255, 2 ** 24, 2 ** 31 - 1, -(2 ** 31)];
const ODD_JSON = [
  null,
  true,
  "",
  "constructor",
  "__proto__",
  "\0",
  "\ud800",
  "%",
  "..",
  "-1",
  "1e999",
  "NaN",
  1.5,
  1e300,
  [],
  {},
  [[]],
  [null],
];

function repeatedly(random: Random, value, change) {
  let changed = value;
  for (let left = 1 + random.below(3); left > 0; left--) changed = change(changed);
  return changed;
}

/** Most changes keep the length, so that offsets further on stay valid. */
export function mutateBytes(random: Random, valid: Uint8Array): Buffer {
  return repeatedly(random, Buffer.from(valid), (bytes) => {
    const at = random.below(bytes.length);
    const piece =
      random.below(4) > 0 ? random.pick(ODD_BYTES) : bytes.subarray(random.below(bytes.length)).subarray(0, 16);
    const how = random.below(10);
    if (how === 0) return bytes.subarray(0, at);
    if (how === 1) return Buffer.concat([bytes.subarray(0, at), piece, bytes.subarray(at + random.below(3))]);
    if (how < 5) bytes[at] ^= 1 << random.below(8);
    else piece.copy(bytes, at);
    return bytes;
  });
}

/** Now and then a piece is repeated very often, which shows deep recursion, and time that grows with the square. */
export function mutateText(random: Random, valid: string, pieces: string[]): string {
  let isLong = random.below(40) === 0;
  return repeatedly(random, valid, (text) => {
    const at = random.below(text.length + 1);
    const piece =
      random.below(3) > 0
        ? random.pick(pieces) + random.pick(["", ...pieces])
        : text.substr(random.below(text.length), 6);
    const inserted = piece.repeat(isLong ? 20_000 : random.pick([0, 1, 1, 1, 2, 12]));
    isLong = false;
    return text.slice(0, at) + inserted + text.slice(at + random.pick([0, 0, 1, 4, text.length]));
  });
}

/** Changes one part of a JSON value, or of JSON in one of its strings. */
export function mutateJson(random: Random, tree) {
  const replace = (old) => {
    if (typeof old === "string" && /^[[{]./.test(old) && random.below(8) > 0)
      return JSON.stringify(mutateJson(random, JSON.parse(old)));
    return structuredClone(
      random.pick(random.pick([ODD_JSON, ODD_NUMBERS, placesIn(tree).map(([holder, key]) => holder[key])])),
    );
  };
  return mutateTree(random, tree, replace);
}

/** Changes one field of a decoded Thrift structure, and keeps its type. */
export function mutateThrift(random: Random, tree) {
  return mutateTree(random, tree, (old) => {
    if (typeof old === "number") return random.pick([...ODD_NUMBERS, old + 1, old - 1]);
    if (typeof old === "bigint") return random.pick([...ODD_NUMBERS.map(BigInt), old + 1n, old - 1n, 2n ** 62n]);
    if (old instanceof Uint8Array) return random.bytes(14);
    return Array.isArray(old) ? [...old, ...old] : typeof old === "boolean" ? !old : {};
  });
}

function mutateTree(random: Random, tree, replace) {
  const [holder, key] = random.pick(placesIn(tree)) ?? [{}, ""];
  if (random.below(6) > 0) holder[key] = replace(holder[key]);
  else if (Array.isArray(holder)) holder.splice(Number(key), 1);
  else delete holder[key];
  return tree;
}

function placesIn(tree) {
  if (typeof tree !== "object" || tree === null || tree instanceof Uint8Array) return [];
  return Object.keys(tree).flatMap((key) => [[tree, key], ...placesIn(tree[key])]);
}
