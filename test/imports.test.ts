import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";

const LAYERS = [
  ["cli"],
  ["dashboards"],
  ["collector"],
  ["reconciler"],
  ["client"],
  ["engines", "metadata"],
  ["store", "migrations"],
  ["core"],
];

const layerOf = (path) => LAYERS.findIndex((folders) => folders.includes(path.split("/")[0]));

test("imports point down the layers", () => {
  const imports = readdirSync("src", { recursive: true })
    .filter((file) => /\.tsx?$/.test(file))
    .flatMap((file) =>
      [...readFileSync(join("src", file), "utf8").matchAll(/(?:from |import\()"(\.[^"]+)"/g)].map(([, path]) => [
        file,
        join(dirname(file), path),
      ]),
    );
  expect(imports.length).toBeGreaterThan(100);
  expect(imports.filter(([from, to]) => layerOf(from) < 0 || layerOf(to) < layerOf(from))).toEqual([]);
});
