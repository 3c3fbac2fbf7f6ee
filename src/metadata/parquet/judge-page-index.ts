import { formatValue } from "../auditor/format-value.js";
import { judgeNanCount, judgeNullCount } from "../auditor/judge-counts.js";
import type { Objection } from "../auditor/notebook.js";
import { orderOf, type Scalar } from "../auditor/scalar.js";
import { boundOf } from "./decoding/scalar-of.js";
import type { ColumnType } from "./format/column-type.js";
import type { ColumnIndex, PageLocation } from "./format/page-index.js";
import { judgeStoredBounds } from "./judge-statistics.js";
import type { ScannedPage } from "./scan-chunk.js";

type PageObjection = Omit<Objection, "kind">;

export function judgeOffsetIndex(locations: PageLocation[], scanned: ScannedPage[]): Objection[] {
  const pages = indexedPages(scanned, locations.length);
  if (pages.length !== locations.length) return [wrongLength("page_locations", locations.length, pages.length)];
  return judgeEachPage(pages, (page, index) => {
    const location = locations[index] as PageLocation;
    const differs = (field: string, key: keyof PageLocation, message: string): PageObjection[] =>
      location[key] === page[key]
        ? []
        : [{ field, message, claimed: String(location[key]), actual: String(page[key]) }];
    const start = page.continuesRow
      ? [splitRow(location, page)]
      : differs("first_row_index", "firstRow", "a page starts at another row than first_row_index says");
    return [
      ...start.map((objection) => ({ row: page.firstRow, ...objection })),
      ...differs("offset", "offset", "a page is not where the offset index says"),
      ...differs("compressed_page_size", "size", "a page has another size than the offset index says"),
    ];
  });
}

export function judgeColumnIndex(index: ColumnIndex, scanned: ScannedPage[], type: ColumnType): Objection[] {
  const pages = indexedPages(scanned, index.nullPages.length);
  const { nullPages, mins, maxes, nullCounts, nanCounts } = index;
  const lists = {
    null_pages: nullPages,
    min_values: mins,
    max_values: maxes,
    null_counts: nullCounts,
    nan_counts: nanCounts,
  };
  for (const [field, list] of Object.entries(lists)) {
    if (list && list.length !== pages.length) return [wrongLength(field, list.length, pages.length)];
  }
  const objections = judgeEachPage(pages, (page, i) => {
    const min = { field: "min_values", bytes: mins[i] };
    const max = { field: "max_values", bytes: maxes[i] };
    return [
      ...(nullPages[i] ? judgeNullPage(page) : judgeStoredBounds(min, max, page.observed, type)),
      ...judgeNullCount("null_counts", nullCounts?.[i], page.observed),
      ...judgeNanCount("nan_counts", nanCounts?.[i], page.observed),
    ];
  });
  return [...objections, ...judgeBoundaryOrder(index, pages, type)];
}

/** A writer may leave empty pages out of its index. */
function indexedPages(pages: ScannedPage[], entries: number): ScannedPage[] {
  return pages.length === entries ? pages : pages.filter(({ observed }) => observed.values > 0);
}

/** A writer's bug repeats on every page, so each field is reported once, for the first page where it fails. */
function judgeEachPage(
  pages: ScannedPage[],
  judge: (page: ScannedPage, index: number) => PageObjection[],
): Objection[] {
  const faults = new Map<string, { first: PageObjection; page: number; count: number }>();
  pages.forEach((scanned, page) => {
    for (const objection of judge(scanned, page)) {
      const key = `${objection.field} ${objection.hazard}`;
      const fault = faults.get(key) ?? { first: objection, page, count: 0 };
      faults.set(key, { ...fault, count: fault.count + 1 });
    }
  });
  return [...faults.values()].map(({ first, page, count }) => ({
    ...first,
    kind: "page_index",
    page,
    message: count > 1 ? `${first.message}, in ${count} of ${pages.length} pages` : first.message,
  }));
}

function judgeNullPage({ observed }: ScannedPage): PageObjection[] {
  const values = observed.values - observed.nulls;
  if (values === 0) return [];
  return [
    {
      field: "null_pages",
      message: "null_pages marks a page that holds values",
      claimed: "only nulls",
      actual: `${values} ${values === 1 ? "value" : "values"}`,
      row: observed.min?.row ?? observed.nanRow,
    },
  ];
}

/** Readers binary-search the claimed bounds, so it is those that must be in order, not the true ones. */
function judgeBoundaryOrder(index: ColumnIndex, pages: ScannedPage[], type: ColumnType): Objection[] {
  const claimed = index.boundaryOrder;
  if (!claimed || type.order !== "defined") return [];
  const direction = claimed === "ASCENDING" ? 1 : -1;
  const compare = orderOf(type.meaning);
  for (const [name, bounds] of Object.entries({ min_values: index.mins, max_values: index.maxes })) {
    let previous: Scalar | undefined;
    for (const [page, { observed, firstRow }] of pages.entries()) {
      if (index.nullPages[page] || observed.nulls === observed.values) continue;
      const bound = boundOf(bounds[page] as Uint8Array, type);
      if (Number.isNaN(bound)) continue;
      if (previous !== undefined && compare(previous, bound) * direction > 0) {
        const message = `${name} are not in the order that boundary_order says`;
        const actual = `${formatValue(previous, type.meaning)}, then ${formatValue(bound, type.meaning)}`;
        return [{ kind: "page_index", field: "boundary_order", message, claimed, actual, page, row: firstRow }];
      }
      previous = bound;
    }
  }
  return [];
}

function splitRow(location: PageLocation, page: ScannedPage): PageObjection {
  return {
    field: "first_row_index",
    message: "an indexed page starts in the middle of a row",
    claimed: String(location.firstRow),
    actual: `inside row ${page.firstRow - 1}`,
    row: page.firstRow - 1,
  };
}

function wrongLength(field: string, entries: number, pages: number): Objection {
  const message = `${field} does not have one entry for each page`;
  return { kind: "page_index", field, message, claimed: String(entries), actual: String(pages) };
}
