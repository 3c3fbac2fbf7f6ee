import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { CreateBucketCommand, PutObjectCommand, S3Client } from "@aws-sdk/client-s3";
import pMap from "p-map";
import { installed } from "./installed.js";
import { freePort } from "./ports.js";

const KEYS = { accessKeyId: "PRUNEWATCHTESTKEYID", secretAccessKey: "prunewatch-test-secret-0b1c" };
const PARTS = ["master", "volume", "filer", "s3"];
const START_MS = 120_000;

/** Points the AWS SDK at a port on loopback, with static keys and nothing of this machine's own. */
export const s3Environment = (port) => ({
  AWS_ENDPOINT_URL_S3: `http://127.0.0.1:${port}`,
  AWS_ACCESS_KEY_ID: KEYS.accessKeyId,
  AWS_SECRET_ACCESS_KEY: KEYS.secretAccessKey,
  AWS_REGION: "us-east-1",
  AWS_PROFILE: "",
  AWS_SESSION_TOKEN: "",
  AWS_CONFIG_FILE: "/dev/null",
  AWS_SHARED_CREDENTIALS_FILE: "/dev/null",
  AWS_EC2_METADATA_DISABLED: "true",
  AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: "true",
});

/** A real S3 server on loopback, with the bucket `lake`. It points this process's AWS SDK at itself. */
export async function startSeaweed() {
  const weed = installed("seaweedfs/bin/weed");
  const folder = mkdtempSync(join(tmpdir(), "prunewatch-seaweedfs-"));
  const credentials = [{ accessKey: KEYS.accessKeyId, secretKey: KEYS.secretAccessKey }];
  writeFileSync(
    join(folder, "s3.json"),
    JSON.stringify({ identities: [{ name: "test", credentials, actions: ["Admin"] }] }),
  );
  const ports = {};
  for (const part of PARTS) {
    for (const option of [`${part}.port`, `${part}.port.grpc`]) ports[option] = await freePort();
  }
  const options = {
    ...{ dir: folder, ip: "127.0.0.1", "ip.bind": "127.0.0.1", "master.telemetry": false, ...ports },
    ...{
      s3: true,
      "s3.config": join(folder, "s3.json"),
      "s3.port.iceberg": 0,
      "master.volumeSizeLimitMB": 2048,
      "volume.max": 8,
    },
    ...{ "filer.localSocket": join(folder, "filer.sock"), "s3.localSocket": join(folder, "s3.sock") },
  };
  const port = ports["s3.port"];
  Object.assign(process.env, s3Environment(port));
  const client = new S3Client({ forcePathStyle: true, maxAttempts: 6 });
  const put = (key, body) => client.send(new PutObjectCommand({ Bucket: "lake", Key: key, Body: body }));

  const flags = Object.entries(options).map(([name, value]) => `-${name}=${value}`);
  // One volume is enough.
  const env = { ...process.env, WEED_MASTER_VOLUME_GROWTH_COPY_1: "1" };
  const child = spawn(weed, ["server", ...flags], { cwd: folder, env, stdio: "ignore" });
  const exited = once(child, "exit");
  const stop = async () => {
    child.kill("SIGKILL");
    await exited;
    client.destroy();
    for (const part of PARTS) rmSync(`/tmp/seaweedfs-${part}-grpc-${ports[`${part}.port.grpc`]}.sock`, { force: true });
    rmSync(folder, { recursive: true, force: true });
  };
  for (const deadline = Date.now() + START_MS; ; await sleep(250)) {
    try {
      await client.send(new CreateBucketCommand({ Bucket: "lake" })).catch(() => {});
      await put("ready", "yes");
      // The master may take one write, and then none for its first 15 seconds.
      await sleep(1000);
      await put("ready", "still");
      break;
    } catch (error) {
      if (child.exitCode === null && Date.now() < deadline) continue;
      await stop();
      throw new Error("SeaweedFS did not start.", { cause: error });
    }
  }

  /** Copies a folder into the bucket, and gives its URL. */
  async function upload(local, prefix) {
    const names = readdirSync(local, { recursive: true }).filter((name) => statSync(join(local, name)).isFile());
    await pMap(names, (name) => put(`${prefix}/${name}`, readFileSync(join(local, name))), { concurrency: 16 });
    return `s3://lake/${prefix}`;
  }
  return { port, client, put, upload, stop };
}
