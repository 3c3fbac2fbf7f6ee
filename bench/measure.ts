/** One line of the report. `ratio` and `target` are present where the project has set a target. */
export interface Figure {
  name: string;
  /** The absolute measurements, each named with its unit, such as `bare_ms`. */
  measured: Record<string, number>;
  ratio?: number;
  target?: string;
  met?: boolean;
}

/** Takes a scratch folder that is removed afterwards. */
export type Benchmark = (scratch: string) => Promise<Figure[]>;

/** The median milliseconds of each contender. They take turns, so that drift on the machine hits all alike. */
export async function race<Name extends string>(
  rounds: number,
  contenders: Record<Name, (round: number) => Promise<unknown>>,
  untimedAfterEach?: () => Promise<void>,
): Promise<Record<Name, number>> {
  const names = Object.keys(contenders) as Name[];
  const times = new Map(names.map((name) => [name, [] as number[]]));
  for (let round = 0; round <= rounds; round++) {
    for (const name of names) {
      const start = performance.now();
      await contenders[name](round);
      const warmingUp = round === 0;
      if (!warmingUp) times.get(name)?.push(performance.now() - start);
      await untimedAfterEach?.();
    }
  }
  const median = (values: number[] = []): number => values.sort((a, b) => a - b)[values.length >> 1] ?? Number.NaN;
  return Object.fromEntries(names.map((name) => [name, median(times.get(name))])) as Record<Name, number>;
}
