import type { Readable } from "node:stream";
import { GetObjectCommand } from "@aws-sdk/client-s3";
import { Unreadable } from "../../auditor/unreadable.js";
import type { ByteSource } from "../byte-source.js";
import type { FileVersion } from "../file-version.js";
import { partsOf, Refusal, withS3 } from "./client.js";
import { bare } from "./objects.js";

/** A request costs about as much as this many bytes, so a footer, an index or a bloom filter brings its neighbours. */
const SMALLEST_REQUEST = 2 ** 16;
const LARGEST_EXPECTED = 2 ** 25;
const PIECES_KEPT = 4;
/** The SDK retries a request, but not a response that breaks off. */
const RESUMPTIONS = 3;

interface Piece {
  start: number;
  end: number;
  bytes: Promise<Uint8Array>;
}

/** Ranged reads of one version of an object. */
export class ObjectSource implements ByteSource {
  readonly size: number;
  private expected?: Piece;
  private pieces: Piece[] = [];

  constructor(private readonly file: FileVersion) {
    this.size = file.size;
  }

  expect(start: number, end: number): void {
    const last = Math.min(end, this.size, start + LARGEST_EXPECTED);
    if (start >= 0 && start < last && !this.pieceWith(start, last)) this.expected = this.request(start, last);
  }

  async read(target: Uint8Array, offset: number): Promise<void> {
    const end = offset + target.length;
    let piece = this.pieceWith(offset, end);
    if (!piece && target.length >= SMALLEST_REQUEST) return download(this.file, target, offset);
    if (!piece) {
      piece = this.request(offset, Math.min(this.size, offset + SMALLEST_REQUEST));
      this.pieces = [piece, ...this.pieces].slice(0, PIECES_KEPT);
    }
    target.set((await piece.bytes).subarray(offset - piece.start, end - piece.start));
  }

  private pieceWith(start: number, end: number): Piece | undefined {
    return [this.expected, ...this.pieces].find((piece) => piece && piece.start <= start && end <= piece.end);
  }

  private request(start: number, end: number): Piece {
    const target = Buffer.allocUnsafeSlow(end - start);
    const bytes = download(this.file, target, start).then(() => target);
    // It may never be read.
    bytes.catch(() => {});
    return { start, end, bytes };
  }
}

/** Every request names the ETag, so no two of them can see different versions. */
async function download({ path, etag }: FileVersion, target: Uint8Array, offset: number): Promise<void> {
  const changed = (): Unreadable => new Unreadable("changed", "the object changed while it was being read");
  let filled = 0;
  await withS3(async (s3) => {
    for (let resumptions = 0; filled < target.length; resumptions++) {
      const range = `${offset + filled}-${offset + target.length - 1}`;
      const request = { ...partsOf(path), Range: `bytes=${range}`, IfMatch: etag ? `"${etag}"` : undefined };
      const { Body, ETag = etag, ContentLength } = await s3.send(new GetObjectCommand(request));
      const body = Body as Readable;
      // Not every server honours the condition.
      if (bare(ETag ?? "") !== etag || ContentLength !== target.length - filled) {
        body.destroy();
        throw changed();
      }
      try {
        for await (const chunk of body) {
          target.set(chunk, filled);
          filled += chunk.length;
        }
        if (filled < target.length) throw new Error("The response broke off.");
      } catch (error) {
        if (resumptions === RESUMPTIONS) throw error;
      }
    }
  }).catch((error: unknown) => {
    throw error instanceof Refusal && [404, 412, 416].includes(error.status) ? changed() : error;
  });
}
