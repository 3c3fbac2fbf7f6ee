/** The value under `key`, which is made and put there if there is none. */
export function remember<Key, Value>(map: Map<Key, Value>, key: Key, make: () => NoInfer<Value>): Value {
  if (!map.has(key)) map.set(key, make());
  return map.get(key) as Value;
}
