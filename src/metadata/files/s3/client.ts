import { S3Client, type S3ClientConfig } from "@aws-sdk/client-s3";
import { codeOf } from "../../../core/errors.js";
import { S3_REFUSED, Unreadable } from "../../auditor/unreadable.js";

const ATTEMPTS = 5;
/** Once a request has used up its attempts, others fail at once for this long. Each would wait as long again. */
const OUTAGE_MS = 2000;

let client: Promise<S3Client> | undefined;
let outage: { failure: Unreadable; until: number } | undefined;

/** S3 answered, and said no. */
export class Refusal extends Unreadable {
  constructor(
    readonly status: number,
    name: string,
  ) {
    super("unavailable", `${S3_REFUSED} (${status}${name === "Unknown" ? "" : ` ${name}`})`);
  }
}

export function partsOf(url: string): { Bucket: string; Key: string } {
  const [Bucket = "", ...key] = url.slice("s3://".length).split("/");
  return { Bucket, Key: key.join("/") };
}

/** Throws only `Unreadable`, in words of its own: the SDK's and a server's can quote a key or an endpoint's password. */
export async function withS3<Result>(request: (s3: S3Client) => Promise<Result>): Promise<Result> {
  if (outage && performance.now() < outage.until) throw outage.failure;
  try {
    client ??= connect();
    return await request(await client);
  } catch (error) {
    if (error instanceof Unreadable) throw error;
    const { name, $metadata }: { name?: string; $metadata?: { httpStatusCode?: number } } = Object(error);
    const status = $metadata?.httpStatusCode ?? 0;
    const word = /^\w{1,40}$/.exec(codeOf(error) ?? name ?? "")?.[0] ?? "Unknown";
    // Unlike a refusal, this is about one object, and lasts.
    if (word === "InvalidObjectState")
      throw new Unreadable("unsupported", "the object is archived, and has to be restored");
    if (status >= 300 && status < 500) throw new Refusal(status, word);
    const message =
      name === "CredentialsProviderError"
        ? "the AWS SDK found no credentials for S3"
        : `S3 cannot be reached (${status >= 500 ? `${status} ` : ""}${word})`;
    outage = { failure: new Unreadable("unavailable", message), until: performance.now() + OUTAGE_MS };
    throw outage.failure;
  }
}

async function connect(): Promise<S3Client> {
  // The SDK is pinned to a release that runs on Node 20, so its warning about later ones is only noise.
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= "true";
  const { config } = new S3Client();
  const options: S3ClientConfig = {
    region: await config.region().catch(() => "us-east-1"),
    followRegionRedirects: true,
    // A server of one's own seldom has a host name for each bucket.
    forcePathStyle: Boolean(await config.serviceConfiguredEndpoint?.()),
    maxAttempts: Number(process.env.AWS_MAX_ATTEMPTS) || ATTEMPTS,
    // A range has no checksum of its own.
    responseChecksumValidation: "WHEN_REQUIRED",
    requestHandler: { connectionTimeout: 10_000, socketTimeout: 20_000 },
  };
  return new S3Client(options);
}
