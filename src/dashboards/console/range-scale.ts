/** Places values of one column on a line from 0 to 1: numbers and times by size, and all else by its order. */
export function scaleOf(values: string[]): (value: string) => number {
  const measure =
    [asNumber, asTime].find((read) => values.every((value) => !Number.isNaN(read(value)))) ?? byOrder(values);
  const finite = values.map(measure).filter(Number.isFinite);
  const [least, most] = [Math.min(...finite), Math.max(...finite)];
  // Integers past 2^53 can differ and yet be equal as doubles.
  if (!(most > least))
    return new Set(values).size > 1 ? stretch(byOrder(values), 0, new Set(values).size - 1) : () => 0.5;
  return stretch(measure, least, most);
}

type Measure = (value: string) => number;

const asNumber: Measure = (value) =>
  /^-?(\d|Infinity$)/.test(value) && !value.startsWith("0x") ? Number(value) : Number.NaN;

const asTime: Measure = (value) =>
  /^\d{4}-\d\d-\d\d(T|$)/.test(value) ? Date.parse(value.replace(/(T[\d:.]+)$/, "$1Z")) : Number.NaN;

function byOrder(values: string[]): Measure {
  const sorted = [...new Set(values)].sort((a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b)));
  return (value) => sorted.indexOf(value);
}

function stretch(measure: Measure, least: number, most: number): Measure {
  return (value) => Math.min(1, Math.max(0, (measure(value) / 2 - least / 2) / (most / 2 - least / 2)));
}
