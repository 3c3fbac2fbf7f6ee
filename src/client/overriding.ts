/** The object itself in all but these members. Its own methods call the overrides too, and write to the original. */
export function overriding<Target extends object>(target: Target, overrides: object): Target {
  return new Proxy(target, {
    get: (original, key) => Reflect.get(Object.hasOwn(overrides, key) ? overrides : original, key),
  });
}
