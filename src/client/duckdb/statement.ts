import type { DuckDBPreparedStatement } from "@duckdb/node-api";
import type { Observer, Query } from "./observer.js";
import { type Binding, copyOf } from "./parameters.js";

type Bindings = Map<number, Omit<Binding, "name"> & { method: string }>;

export function instrumentStatement(
  original: DuckDBPreparedStatement,
  sql: string,
  observer: Observer,
): DuckDBPreparedStatement {
  const wrapped: DuckDBPreparedStatement = Object.create(original);
  const preparedIn = observer.settings;
  let bindings: Bindings = new Map();
  let running: Promise<unknown> | undefined;

  const bindOne = (method: string, ...call: unknown[]): void => Reflect.get(original, method).apply(original, call);
  const bindAll = (values: Bindings): void => {
    for (const [index, { method, value, type }] of values) bindOne(method, index, value, type);
  };
  // `bind` itself calls `bindValue`, which is among these.
  for (const method of Object.getOwnPropertyNames(Object.getPrototypeOf(original)).filter((name) =>
    /^bind./.test(name),
  )) {
    const record = (index: number, value: unknown, type?: unknown): void => {
      bindOne(method, index, value, type);
      // A run that is waiting its turn keeps the map that it was called with.
      if (running) bindings = new Map(bindings);
      bindings.set(index, { method, value: copyOf(value), type });
    };
    Object.assign(wrapped, { [method]: record });
  }
  wrapped.clearBindings = () => {
    original.clearBindings();
    bindings = new Map();
  };

  const queryWith = (values: Bindings): Query => ({
    sql,
    preparedIn,
    bindings: () => [...values].map(([index, binding]) => ({ ...binding, name: original.parameterName(index) })),
  });
  const observe = <Result extends object>(execute: () => Promise<Result>): Promise<Result> => {
    const values = bindings;
    const result = observer.observe(queryWith(values), async () => {
      if (values === bindings) return execute();
      bindAll(values);
      return execute().finally(() => bindAll(bindings));
    });
    const settled: Promise<unknown> = Promise.allSettled([result]).then(() => {
      if (running === settled) running = undefined;
    });
    running = settled;
    return settled.then(() => result);
  };
  wrapped.run = () => observe(() => original.run());
  wrapped.stream = () => observe(() => original.stream());
  wrapped.start = () => observer.observeAtOnce(queryWith(bindings), () => original.start());
  wrapped.startStream = () => observer.observeAtOnce(queryWith(bindings), () => original.startStream());
  wrapped.destroySync = () => {
    if (running) void running.then(() => original.destroySync());
    else original.destroySync();
  };
  return wrapped;
}
