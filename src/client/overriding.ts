/**
 * The object itself in all but these members. Its own methods call the overrides too, and write to the original.
 * What the application puts in an override's place stays on the wrapper, since the override calls the original.
 */
export function overriding<Target extends object>(target: Target, overrides: object): Target {
  const patches: object = { ...overrides };
  const holderOf = (key: string | symbol): object => (Object.hasOwn(overrides, key) ? patches : target);
  return new Proxy(target, {
    get: (_, key) => Reflect.get(holderOf(key), key),
    set: (_, key, value) => Reflect.set(holderOf(key), key, value),
    deleteProperty: (_, key) =>
      holderOf(key) === patches
        ? Reflect.set(patches, key, Reflect.get(overrides, key))
        : Reflect.deleteProperty(target, key),
    getOwnPropertyDescriptor: (_, key) => Reflect.getOwnPropertyDescriptor(holderOf(key), key),
    // A proxy may not show a fixed property that its target lacks.
    defineProperty: (_, key, given) =>
      Reflect.defineProperty(holderOf(key), key, holderOf(key) === patches ? { ...given, configurable: true } : given),
  });
}
