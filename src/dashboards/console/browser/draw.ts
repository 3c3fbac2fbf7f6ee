import type * as PlotModule from "@observablehq/plot";

declare global {
  /** Loaded by every page that has scripts. */
  const Plot: typeof PlotModule;
}

/** Narrower than this, the axes leave no room. */
const LEAST_WIDTH = 120;

/** Draws a chart into its holder, and again whenever that changes width. */
export function drawInto(holder: HTMLElement, draw: (width: number) => Node[]): void {
  let drawn = 0;
  new ResizeObserver(() => {
    if (holder.clientWidth === drawn || holder.clientWidth < LEAST_WIDTH) return;
    drawn = holder.clientWidth;
    holder.replaceChildren(...draw(drawn));
  }).observe(holder);
}

export function legendOf(entries: [text: string, colour: string][]): HTMLElement {
  const legend = Object.assign(document.createElement("div"), { className: "legend" });
  for (const [textContent, colour] of entries) {
    legend
      .appendChild(Object.assign(document.createElement("span"), { textContent }))
      .style.setProperty("--tone", colour);
  }
  return legend;
}
