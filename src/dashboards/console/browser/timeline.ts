import { formatTime } from "../../../core/format.js";
import { formatAmount } from "../../panels/format-unit.js";
import { TONES, toneOf } from "../../panels/tones.js";
import type { Timeline } from "../timeline-data.js";
import { drawInto, legendOf } from "./draw.js";

const HEIGHT = 230;
const SERIES_COLOURS = 8;
const TICKS = 4;

type Point = Timeline["points"][number];

function draw({ title, unit, style, from, to, bucketMs, points, marks }: Timeline, width: number): Node[] {
  const states = Object.keys(TONES);
  const series = [...new Set(points.map((point) => point.series))].sort(
    (a, b) => states.indexOf(a) - states.indexOf(b) || a.localeCompare(b),
  );
  const colours = series.map((name, index) => `var(--${toneOf(name) ?? `series-${index % SERIES_COLOURS}`})`);
  const describe = ({ time, series, value }: Point): string =>
    `${series}: ${formatAmount(value, unit)}\n${formatTime(new Date(time))}`;
  const middle = { x: ({ time }: Point) => time + bucketMs / 2, y: "value" };
  const edges = { x1: "time", x2: ({ time }: Point) => time + bucketMs, y: "value" };
  const data =
    style === "bars"
      ? [Plot.rectY(points, { ...edges, fill: "series", order: series, insetRight: 1, title: describe, tip: "xy" })]
      : [
          Plot.lineY(points, { ...middle, stroke: "series", strokeWidth: 1.5 }),
          Plot.dot(points, { ...middle, fill: "series", r: 2.5, title: describe, tip: "xy" }),
        ];
  const chart = Plot.plot({
    width,
    height: HEIGHT,
    marginLeft: unit === "bytes" ? 62 : 44,
    ariaLabel: title,
    style: { fontSize: "11px", fontFamily: "inherit" },
    x: {
      type: "utc",
      domain: [from - (from % bucketMs), to - (to % bucketMs) + bucketMs],
      ticks: width / 130,
      tickFormat: (time: Date) => clockOf(time, to - from),
      label: null,
    },
    y: { zero: true, grid: true, label: null, tickSize: 0, ...yTicks(points, style, unit) },
    color: { domain: series, range: colours },
    marks: [
      Plot.ruleY([0], { strokeOpacity: 0.3 }),
      Plot.ruleX(marks, { x: "time", strokeDasharray: "3 3", strokeOpacity: 0.5, clip: true }),
      ...data,
      Plot.dot(
        marks.filter(({ time }) => time >= from),
        { x: "time", frameAnchor: "top", symbol: "diamond", fill: "currentColor", title: "text", tip: "xy" },
      ),
    ],
  });
  return [chart, legendOf(series.map((name, index) => [name, colours[index] ?? ""]))];
}

/** In UTC, as everywhere on the page, and only as exact as the span of the chart needs. */
function clockOf(time: Date, spanMs: number): string {
  const [day, clock = ""] = formatTime(time).split(" ");
  if (spanMs < 600_000) return clock;
  return clock === "00:00:00" ? (day ?? "") : clock.slice(0, 5);
}

/** Whole counts, and bytes in powers of two. */
function yTicks(points: Point[], style: Timeline["style"], unit: Timeline["unit"]): object {
  if (unit !== "bytes" || style === "bars") {
    const tickFormat = (value: number): string =>
      unit !== "count" || Number.isInteger(value) ? formatAmount(value, unit) : "";
    return { ticks: TICKS, nice: true, tickFormat };
  }
  const most = Math.max(1, ...points.map(({ value }) => value));
  const step = 2 ** Math.max(0, Math.ceil(Math.log2(most / TICKS)));
  const ticks = Array.from({ length: Math.ceil(most / step) + 1 }, (_, index) => index * step);
  return { ticks, domain: [0, ticks.at(-1)], tickFormat: (value: number) => formatAmount(value, unit) };
}

for (const holder of document.querySelectorAll<HTMLElement>("[data-timeline]")) {
  const timeline: Timeline = JSON.parse(holder.dataset.timeline ?? "");
  drawInto(holder, (width) => draw(timeline, width));
}
