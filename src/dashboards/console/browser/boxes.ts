import { count, formatNumber } from "../../../core/format.js";
import type { Axis, Box, Fate, Picture, Region } from "../../../core/layout.js";
import { drawInto, legendOf } from "./draw.js";

const LONGEST_LABEL = 12;
const CHARACTER_PIXELS = 6.5;
/** A box of one value would have no width. */
const THINNEST_PIXELS = 3;

/** From the bottom of the picture to the top. */
const LOOKS: Record<Fate | "untried", { label: string; colour: string; weight: number }> = {
  untried: { label: "row group", colour: "var(--series-0)", weight: 0.7 },
  skipped: { label: "skipped", colour: "var(--neutral)", weight: 0.4 },
  read_for_nothing: { label: "read for nothing", colour: "var(--series-1)", weight: 1 },
  read_with_matches: { label: "read, with matches", colour: "var(--series-0)", weight: 1 },
  skipped_with_matches: { label: "skipped, with matches", colour: "var(--bad)", weight: 1 },
};

type Span = [number, number];

const lookOf = ({ fate }: Box): (typeof LOOKS)[Fate] => LOOKS[fate ?? "untried"];

interface Scale {
  options: object;
  labelLength: number;
  /** Where a side lies once an open end runs to the edge, and a thin side can be seen. */
  spanOf(side: Region["x"]): Span;
}

function scaleOf(axis: Axis, sides: Region["x"][], pixels: number): Scale {
  const values = sides.flat().filter((value) => value !== null);
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const margin = (most - least) / 40 || 1;
  const domain: Span = [least - margin, most + margin];
  const thinnest = (THINNEST_PIXELS * (domain[1] - domain[0])) / pixels;
  const labels = axis.labels?.map((label) =>
    label.length > LONGEST_LABEL ? `${label.slice(0, LONGEST_LABEL - 1)}…` : label,
  );
  const shown =
    labels ?? (axis.scale === "time" ? ["12:00 AM"] : ["0.001", ...domain.map((end) => formatNumber(Math.round(end)))]);
  const widest = Math.max(...shown.map(({ length }) => length));
  const ticks = Math.max(2, Math.min(labels?.length ?? Infinity, pixels / Math.max(90, 9 * widest)));
  const tickFormat = labels && ((rank: number): string => labels[rank] ?? "");
  return {
    options: { type: axis.scale === "time" ? "utc" : "linear", domain, label: axis.name, ticks, tickFormat },
    labelLength: widest,
    spanOf([low, high]) {
      const [from, to] = [low ?? domain[0], high ?? domain[1]];
      const lack = Math.max(0, thinnest - (to - from)) / 2;
      return [from - lack, to + lack];
    },
  };
}

function draw({ x, y, boxes, regions }: Picture, width: number): Node[] {
  const height = Math.min(560, Math.max(340, 0.6 * width));
  const all: Region[] = [...boxes, ...regions];
  const across = scaleOf(
    x,
    all.map((one) => one.x),
    width,
  );
  const up = scaleOf(
    y,
    all.map((one) => one.y),
    height,
  );
  const corners = {
    x1: (one: Region) => across.spanOf(one.x)[0],
    x2: (one: Region) => across.spanOf(one.x)[1],
    y1: (one: Region) => up.spanOf(one.y)[0],
    y2: (one: Region) => up.spanOf(one.y)[1],
  };
  const describe = (box: Box): string =>
    [
      `${box.file}, row group ${box.row_group}`,
      `${x.name}: ${box.x_range.min} to ${box.x_range.max}`,
      `${y.name}: ${box.y_range.min} to ${box.y_range.max}`,
      box.fate ? `${lookOf(box).label}: ${box.matches} of ${count(box.rows, "row")} match` : count(box.rows, "row"),
    ].join("\n");
  const areaOf = ({ x, y }: Pick<Box, "x" | "y">): number => (x[1] - x[0]) * (y[1] - y[0]);
  const looks = Object.values(LOOKS).filter((look) => boxes.some((box) => lookOf(box) === look));
  // However many boxes lie over each other, together they give about one tint.
  const covered = boxes.reduce((sum, box) => sum + areaOf(box), 0);
  const depth = Math.max(1, covered / (areaOf(hullOf(boxes)) || 1));
  const layers = looks.map((look) =>
    Plot.rect(
      boxes.filter((box) => lookOf(box) === look),
      {
        ...corners,
        fill: look.colour,
        fillOpacity: Math.max(0.005, (0.3 * look.weight ** 2) / depth),
        stroke: look.colour,
        strokeOpacity: look.weight,
      },
    ),
  );
  const chart = Plot.plot({
    width,
    height,
    marginLeft: 16 + CHARACTER_PIXELS * up.labelLength,
    marginTop: 26,
    marginBottom: 44,
    ariaLabel: `Row groups over ${x.name} and ${y.name}`,
    style: { fontSize: "11px", fontFamily: "inherit" },
    x: across.options,
    y: up.options,
    marks: [
      ...layers,
      Plot.rect(regions, {
        ...corners,
        fill: "var(--text)",
        fillOpacity: 0.05,
        stroke: "var(--text)",
        strokeWidth: 1.5,
        ariaLabel: () => "predicate",
      }),
      Plot.rect(boxes, Plot.pointer({ ...corners, stroke: "var(--accent)", strokeWidth: 2.5, maxRadius: width })),
      Plot.tip(boxes, Plot.pointer({ ...corners, title: describe, maxRadius: width, lineWidth: 40, lineHeight: 1.3 })),
    ],
  });
  const entries = looks.map(({ label, colour }): [string, string] => [label, colour]);
  return [chart, legendOf(regions.length > 0 ? [...entries, ["predicate", "var(--text)"]] : entries)];
}

function hullOf(boxes: Box[]): Pick<Box, "x" | "y"> {
  const spanOf = (values: number[]): Span => [Math.min(...values), Math.max(...values)];
  return { x: spanOf(boxes.flatMap(({ x }) => x)), y: spanOf(boxes.flatMap(({ y }) => y)) };
}

for (const holder of document.querySelectorAll<HTMLElement>("[data-boxes]")) {
  const picture: Picture = JSON.parse(holder.dataset.boxes ?? "");
  drawInto(holder, (width) => draw(picture, width));
}
