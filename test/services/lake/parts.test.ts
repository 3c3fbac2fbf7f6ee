import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { findSnapshot } from "../../../src/metadata/iceberg/metadata.js";
import { cli } from "../../support/cli.js";
import { add, commit, header } from "../../support/delta-log.js";
import { writeTable } from "../../support/parquet.js";
import { listenOnLoopback } from "../../support/ports.js";
import { scratchFolders } from "../../support/scratch.js";
import { s3Environment } from "../../support/seaweedfs.js";

const scratch = scratchFolders();

test("a folder of a table that has no live file is refused, and not passed as empty", async () => {
  const root = scratch();
  for (const name of ["live", "exports/stray"]) writeTable(join(root, name), { v: ["INT32", [1]] }, 1);
  commit(root, 0, [...header({ v: "integer" }), add("live")]);
  expect((await cli(["check", "--table", `t=${root}`, "FROM t"])).code).toBe(0);
  expect(await cli(["check", "--table", `t=${root}/exports`, "FROM t"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(`lies in the Delta table ${root}`),
  });
});

test("a partition on S3 is not read as a bare folder while its table may not be listed", async () => {
  const server = createServer((request, response) => {
    const prefix = new URL(request.url, "http://localhost").searchParams.get("prefix") ?? "";
    const object = `<Contents><Key>${prefix}a</Key><Size>99</Size><LastModified>2020-01-01T00:00:00Z</LastModified></Contents>`;
    if (/^(t\/p=1|own)\//.test(prefix))
      response.end(`<ListBucketResult>${prefix === "own/" ? object : ""}</ListBucketResult>`);
    else response.writeHead(request.url.startsWith("/lake/own/") ? 404 : 403).end();
  });
  const env = s3Environment(await listenOnLoopback(server));
  onTestFinished(() => void server.close());
  expect((await cli(["audit", "s3://lake/t/p=1"], { env })).stderr).toContain("s3://lake/t may not be listed");
  expect(JSON.parse((await cli(["audit", "s3://lake/own", "--json"], { env })).stdout).files).toBe(1);
});

test("an archived object is unchecked for good, and not taken for an outage", async () => {
  const server = createServer((request, response) => {
    if (request.method === "HEAD") response.writeHead(200, { "content-length": 99, etag: '"1"' }).end();
    else response.writeHead(403).end("<Error><Code>InvalidObjectState</Code></Error>");
  });
  const env = s3Environment(await listenOnLoopback(server));
  onTestFinished(() => void server.close());
  const { unchecked } = JSON.parse((await cli(["audit", "s3://lake/cold", "--json"], { env })).stdout);
  expect(unchecked).toMatchObject([{ cause: "unsupported", message: expect.stringContaining("archived") }]);
});

test("the snapshot -1 stands only for a table that has none", () => {
  expect(findSnapshot({}, "-1")).toBeUndefined();
  const table = { "current-snapshot-id": "7", snapshots: [{ "snapshot-id": "7" }] };
  expect(() => findSnapshot(table, "-1")).toThrow("no snapshot -1");
});
