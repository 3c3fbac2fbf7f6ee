import fc from "fast-check";

// facts(id unique, day in file order, k of 6 values, v with ties and nulls, x double, s text) and dims(k unique, name, w).

const day = fc.integer({ min: 0, max: 59 });
const n = fc.integer({ min: 1, max: 12 });
const direction = fc.constantFrom("", " DESC");

const predicate = fc.oneof(
  day.map((value) => `day = ${value}`),
  fc.tuple(day, n).map(([from, width]) => `day BETWEEN ${from} AND ${from + width}`),
  fc.tuple(fc.constantFrom("<", "<=", ">", ">=", "<>"), day).map(([operator, value]) => `day ${operator} ${value}`),
  fc.uniqueArray(day, { minLength: 2, maxLength: 5 }).map((values) => `day IN (${values})`),
  fc.tuple(day, day).map(([a, b]) => `(day <= ${Math.min(a, b)} OR day >= ${Math.max(a, b)})`),
  fc.tuple(day, n).map(([from, k]) => `day >= ${from} AND k <> ${k % 6}`),
  day.map((value) => `day < ${value} AND v IS NOT NULL`),
  day.map((value) => `id >= ${value * 20}`),
  fc.constantFrom("v IS NULL", "s LIKE 's1%'", "x > 0", "true"),
);

/** `ordered` marks a total order, which the right answer has too. */
const DETERMINISTIC = {
  filter: ({ p }) => `SELECT * FROM facts WHERE ${p}`,
  count: ({ p }) => `SELECT count(*), count(v), sum(v), min(day), max(day) FROM facts WHERE ${p}`,
  bounds: () => "SELECT min(day), max(day) FROM facts",
  group: ({ p }) => `SELECT day, count(*), sum(v) FROM facts WHERE ${p} GROUP BY day`,
  distinct: ({ p }) => `SELECT DISTINCT day, k FROM facts WHERE ${p}`,
  join: ({ p }) => `SELECT name, count(*), max(day) FROM facts JOIN dims USING (k) WHERE ${p} GROUP BY ALL`,
  commaJoin: ({ p, n }) =>
    `SELECT id, name FROM facts, (SELECT k AS j, name, w FROM dims) WHERE k = j AND w > ${n} AND ${p}`,
  joinOnDay: ({ n }) => `SELECT id, name FROM facts JOIN dims ON day = w * ${1 + (n % 5)}`,
  leftJoin: ({ p }) => `SELECT name, count(id) FROM dims LEFT JOIN (FROM facts WHERE ${p}) USING (k) GROUP BY 1`,
  semiJoin: ({ p }) => `SELECT name FROM dims d WHERE EXISTS (SELECT 1 FROM facts f WHERE f.k = d.k AND ${p})`,
  scalar: ({ p }) => `SELECT id FROM facts WHERE day = (SELECT max(day) FROM facts WHERE ${p})`,
  union: ({ p, q }) => `SELECT id FROM facts WHERE ${p} UNION ALL SELECT id FROM facts WHERE ${q}`,
  except: ({ p, q }) => `SELECT day FROM facts WHERE ${p} EXCEPT SELECT day FROM facts WHERE ${q}`,
  cte: ({ p, n }) => `WITH c AS (FROM facts WHERE ${p}) SELECT a.id, b.day FROM c a JOIN c b ON a.id = b.id + ${n}`,
  sortedWithTies: ({ p, d }) => `SELECT id, s FROM facts WHERE ${p} ORDER BY k${d}`,
  orderedAll: ({ p, d }) => `SELECT id FROM facts WHERE ${p} ORDER BY day${d}, id`,
  orderedTopN: ({ p, d, n }) => `SELECT * FROM facts WHERE ${p} ORDER BY day${d}, id LIMIT ${n}`,
  orderedPage: ({ d, n }) => `SELECT id, day FROM facts ORDER BY day${d}, id LIMIT ${n} OFFSET ${9 * n}`,
  orderedTopValues: ({ d, n }) => `SELECT day FROM facts ORDER BY day${d} LIMIT ${n}`,
  orderedInnerTopN: ({ p, d, n }) => `SELECT sum(v) FROM (FROM facts WHERE ${p} ORDER BY day${d}, id LIMIT ${n})`,
  limitNotReached: ({ p }) => `SELECT id FROM facts WHERE ${p} LIMIT 100000`,
  floatSum: ({ p }) => `SELECT sum(x), avg(x) FROM facts WHERE ${p}`,
  floatGroups: ({ p }) => `SELECT k, sum(x), stddev(x), count(*) FROM facts WHERE ${p} GROUP BY k`,
  floatJoin: ({ p }) => `SELECT name, sum(x * w) FROM facts JOIN dims USING (k) WHERE ${p} GROUP BY 1`,
  floatSelfJoin: ({ p }) =>
    `SELECT sum(a.x * b.y) FROM (FROM facts WHERE ${p}) a JOIN (SELECT day, x AS y FROM facts) b USING (day)`,
  floatNested: ({ p }) => `SELECT max(t), min(t) FROM (SELECT day, sum(x) AS t FROM facts WHERE ${p} GROUP BY 1)`,
  orderedFloatTopN: ({ p, n }) => `SELECT day, sum(x) AS t FROM facts WHERE ${p} GROUP BY 1 ORDER BY t DESC LIMIT ${n}`,
  floatWindow: ({ p }) => `SELECT id, sum(x) OVER (PARTITION BY k) FROM facts WHERE ${p}`,
  rank: ({ p, d }) => `SELECT id, rank() OVER (PARTITION BY k ORDER BY day${d}) FROM facts WHERE ${p}`,
  running: ({ p }) =>
    `SELECT id, sum(v) OVER (ORDER BY id ROWS 3 PRECEDING), lag(s) OVER (ORDER BY id) FROM facts WHERE ${p}`,
  latest: ({ p, d }) => `SELECT * FROM facts WHERE ${p} QUALIFY row_number() OVER (PARTITION BY k ORDER BY id${d}) = 1`,
  windowOverGroups: ({ p }) =>
    `SELECT day, count(*), row_number() OVER (ORDER BY day) FROM facts WHERE ${p} GROUP BY 1`,
  twoWindows: ({ p }) =>
    `SELECT lag(day) OVER (ORDER BY id), ntile(3) OVER (PARTITION BY k ORDER BY id DESC) FROM facts WHERE ${p}`,
  sortedList: ({ p }) => `SELECT k, list(id ORDER BY id), arg_max(s, id) FROM facts WHERE ${p} GROUP BY k`,
  distinctOn: ({ p }) => `SELECT DISTINCT ON (k) k, id FROM facts WHERE ${p} ORDER BY k, id`,
  macro: ({ p, n }) => `SELECT bucket(day, size := ${n}), count(*) FROM facts WHERE ${p} GROUP BY 1`,
  tableMacro: ({ n }) => `SELECT id FROM facts_since(${5 * n - 1})`,
};

const NONDETERMINISTIC = {
  anyRows: ({ p, n }) => `SELECT * FROM facts WHERE ${p} LIMIT ${n}`,
  anyJoinedRows: ({ p, n }) => `SELECT id, name FROM facts JOIN dims USING (k) WHERE ${p} LIMIT ${n}`,
  tiedTopN: ({ p, d, n }) => `SELECT id FROM facts WHERE ${p} ORDER BY k${d} LIMIT ${n}`,
  tiedDayTopN: ({ d, n }) => `SELECT * FROM facts ORDER BY day${d} LIMIT ${n}`,
  tiedPage: ({ p, d, n }) => `SELECT id FROM facts WHERE ${p} ORDER BY v${d} LIMIT ${n} OFFSET ${n}`,
  tiedInnerTopN: ({ p, d, n }) => `SELECT sum(id) FROM (FROM facts WHERE ${p} ORDER BY k${d} LIMIT ${n})`,
  tiedUnion: ({ p, q, n }) =>
    `SELECT sum(id) FROM (SELECT id, k FROM facts WHERE ${p} UNION SELECT id, k FROM facts WHERE ${q} ORDER BY k LIMIT ${n})`,
  tiedGroups: ({ p, n }) => `SELECT day, count(*) AS c FROM facts WHERE ${p} GROUP BY 1 ORDER BY c LIMIT ${n}`,
  tiedRowNumber: ({ p, d }) =>
    `SELECT id FROM facts WHERE ${p} QUALIFY row_number() OVER (PARTITION BY k ORDER BY v${d}) = 1`,
  tiedFrame: ({ p }) =>
    `FROM (SELECT day, k, sum(id) OVER (PARTITION BY day ORDER BY k ROWS 1 PRECEDING) AS t, v, id, s, x FROM facts) WHERE ${p}`,
  tiedLag: ({ p }) =>
    `SELECT lag(k) OVER (ORDER BY day), lead(day) OVER (ORDER BY k) FROM (SELECT day, k FROM facts WHERE ${p})`,
  tiedDistinctOn: ({ p }) => `SELECT DISTINCT ON (k) k, id FROM facts JOIN dims USING (k) WHERE ${p}`,
  anyValue: ({ p }) =>
    `SELECT name, first(id), arg_min(id, day), mode(v) FROM dims JOIN facts USING (k) WHERE ${p} GROUP BY 1`,
  unsortedList: ({ p }) => `SELECT list(day), string_agg(s, ',') FROM (SELECT DISTINCT day, s FROM facts WHERE ${p})`,
  roundedFloats: ({ p }) =>
    `SELECT sum(x)::VARCHAR, sum(x) * 1e15 % 7 FROM facts JOIN dims USING (k) WHERE ${p} GROUP BY w`,
  approximate: ({ p }) => `SELECT approx_quantile(x, 0.3), reservoir_quantile(v, 0.5, 8) FROM facts WHERE ${p}`,
  clock: ({ p }) => `SELECT count(*), now() FROM facts WHERE ${p}`,
  random: ({ p }) => `SELECT count(*) FROM facts WHERE ${p} AND random() < 0.5`,
  sample: () => "SELECT count(*) FROM facts USING SAMPLE 30% (bernoulli)",
};

function queriesFrom(templates, deterministic) {
  const parts = fc.record({ p: predicate, q: predicate, d: direction, n });
  return fc.tuple(fc.constantFrom(...Object.keys(templates)), parts).map(([kind, values]) => ({
    kind,
    sql: templates[kind](values),
    deterministic,
    ordered: kind.startsWith("ordered"),
  }));
}

export const deterministicQuery = queriesFrom(DETERMINISTIC, true);

export const anyQuery = fc.oneof(
  { weight: 7, arbitrary: deterministicQuery },
  { weight: 3, arbitrary: queriesFrom(NONDETERMINISTIC, false) },
);

export const draw = (arbitrary, seed, numRuns) => fc.sample(arbitrary, { seed, numRuns, unbiased: true });

/** Set PROPERTY_SEED to try other data and queries. */
export const SEED = Number(process.env.PROPERTY_SEED ?? 2027);
