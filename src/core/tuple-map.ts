type Part = string | undefined;

/** A map with several texts for a key. Joining them would mean a new string to hash at every look-up. When full, it starts afresh. */
export class TupleMap<Key extends Part[], Value> {
  private readonly root = new Map<Part, unknown>();
  private writes = 0;

  constructor(private readonly limit: number) {}

  get(key: Key): Value | undefined {
    let node: unknown = this.root;
    for (let at = 0; node && at < key.length; at++) node = (node as Map<Part, unknown>).get(key[at]);
    return node as Value | undefined;
  }

  set(key: Key, value: Value): Value {
    if (++this.writes % this.limit === 0) this.root.clear();
    let node = this.root;
    for (const part of key.slice(0, -1)) {
      if (!node.has(part)) node.set(part, new Map());
      node = node.get(part) as Map<Part, unknown>;
    }
    node.set(key.at(-1), value);
    return value;
  }
}
