// The baseline of the S3 benchmark: lists a prefix and downloads every object whole, 16 at a time, and keeps nothing.
import { GetObjectCommand, paginateListObjectsV2, S3Client } from "@aws-sdk/client-s3";
import pMap from "p-map";

const [Bucket, Prefix] = process.argv.slice(2);
const client = new S3Client({ forcePathStyle: true, responseChecksumValidation: "WHEN_REQUIRED" });
const objects = [];
for await (const { Contents } of paginateListObjectsV2({ client }, { Bucket, Prefix })) objects.push(...Contents);

async function download({ Key, Size }) {
  let bytes = 0;
  for await (const chunk of (await client.send(new GetObjectCommand({ Bucket, Key }))).Body) bytes += chunk.length;
  if (bytes !== Size) throw new Error(`${Key} came short.`);
}
await pMap(objects, download, { concurrency: 16 });
