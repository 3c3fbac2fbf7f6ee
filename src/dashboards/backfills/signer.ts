import {
  createPrivateKey,
  createPublicKey,
  generateKeyPairSync,
  type KeyObject,
  randomUUID,
  sign,
  verify,
} from "node:crypto";
import { existsSync, linkSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { codeOf, messageOf, UsageError } from "../../core/errors.js";

const PREFIX = "ed25519:";

export const PUBLIC_KEY = /^ed25519:[\w-]{43}$/;

/** Outside the store, so that whoever can read or rewrite the store, or a backup of it, cannot sign. */
export function defaultKeyFile(): string {
  return join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "prunewatch", "signing-key.pem");
}

/** Holds the key that signs reports. If the file is not there, a key is made when one is first needed. */
export class Signer {
  private key?: KeyObject;

  constructor(private readonly file: string = defaultKeyFile()) {}

  get publicKey(): string {
    return PREFIX + createPublicKey(this.load()).export({ format: "jwk" }).x;
  }

  sign(message: string): string {
    return sign(null, Buffer.from(message), this.load()).toString("base64url");
  }

  private load(): KeyObject {
    try {
      if (!this.key && !existsSync(this.file)) createKeyFile(this.file);
      const key = this.key ?? createPrivateKey(readFileSync(this.file));
      if (key.asymmetricKeyType !== "ed25519") throw new Error("it is another kind of key");
      this.key = key;
      return key;
    } catch (error) {
      throw new UsageError(
        `The signing key ${this.file} cannot be used (${messageOf(error)}). Set backfills.signing_key to an Ed25519 key in PEM.`,
      );
    }
  }
}

/** Of two processes that make one at once, both end up with the first's. */
function createKeyFile(file: string): void {
  const draft = `${file}.${randomUUID()}`;
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  writeFileSync(draft, generateKeyPairSync("ed25519").privateKey.export({ format: "pem", type: "pkcs8" }), {
    mode: 0o600,
    flush: true,
  });
  try {
    linkSync(draft, file);
  } catch (error) {
    if (codeOf(error) !== "EEXIST") throw error;
  } finally {
    rmSync(draft);
  }
}

export function isSignedBy(publicKey: string, message: string, signature: string): boolean {
  const bytes = Buffer.from(signature, "base64url");
  // The decoder skips what it does not understand, so several texts would pass for one signature.
  if (!PUBLIC_KEY.test(publicKey) || bytes.toString("base64url") !== signature) return false;
  const key = createPublicKey({
    format: "jwk",
    key: { kty: "OKP", crv: "Ed25519", x: publicKey.slice(PREFIX.length) },
  });
  return verify(null, Buffer.from(message), key, bytes);
}
