import fc from "fast-check";
import Papa from "papaparse";
import { expect, test } from "vitest";
import { toCsv } from "../../src/core/csv.js";
import { scaleOf } from "../../src/dashboards/console/range-scale.js";
import { formatAmount } from "../../src/dashboards/panels/format-unit.js";

const seeded = { seed: 4, numRuns: 300 };

test("any text comes back from a CSV file whole, and never as a formula", () => {
  const text = fc.string({ unit: fc.constantFrom(..."=+-@\t\r\n ,;\"'aé1"), minLength: 1 });
  fc.assert(
    fc.property(text, (cell) => {
      const [, [read, number]] = Papa.parse(toCsv(["a", "b"], [[cell, -1]]), { delimiter: ",", newline: "\r\n" }).data;
      expect([cell, `'${cell}`]).toContain(read);
      expect(read.trimStart()).not.toMatch(/^[=+\-@]/);
      expect(number).toBe("-1");
    }),
    seeded,
  );
});

test("a column's values keep their order on the chart, whatever their type", () => {
  const sorted = (values, compare = (a, b) => (a < b ? -1 : 1)) =>
    fc.uniqueArray(values, { minLength: 2, selector: String }).map((all) => all.sort(compare));
  const columns = fc.oneof(
    sorted(fc.double({ noNaN: true })).map((all) => all.map(String)),
    sorted(fc.bigInt(2n ** 62n, 2n ** 62n + 5n)).map((all) => all.map(String)),
    sorted(fc.date({ min: new Date(0), max: new Date(4e12), noInvalidDate: true })).map((all) =>
      all.map((date) => date.toISOString()),
    ),
    sorted(fc.stringMatching(/^[a-z]{0,5}$/)),
  );
  fc.assert(
    fc.property(columns, (values) => {
      const places = values.map(scaleOf(values));
      expect(places.every((place) => place >= 0 && place <= 1)).toBe(true);
      expect(places).toEqual(places.toSorted((a, b) => a - b));
    }),
    seeded,
  );
});

test("a share is never rounded to all or to none", () => {
  expect([0, 0.0001, 0.5, 0.9999, 1].map((share) => formatAmount(share, "share"))).toEqual([
    "0%",
    "<0.1%",
    "50%",
    ">99.9%",
    "100%",
  ]);
});
