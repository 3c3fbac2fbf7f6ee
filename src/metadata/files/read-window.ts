import { corrupt, Unreadable } from "../auditor/unreadable.js";
import type { ByteSource } from "./byte-source.js";
import { release } from "./release.js";

/** No size that a file states is allocated beyond this. */
export const LARGEST_PIECE = 2 ** 30;
const READ_AHEAD = 2 ** 20;

export function checkPieceSize(bytes: number): void {
  if (bytes > LARGEST_PIECE) throw new Unreadable("too_large", `${bytes} bytes in one piece exceed the limit of 1 GiB`);
}

/** Reads a source through one reused buffer, so that memory depends on the largest piece and not on the file. */
export class ReadWindow {
  bytesRead = 0;
  private buffer = new Uint8Array(0);
  private start = 0;
  private end = 0;

  constructor(private readonly source: ByteSource) {}

  get size(): number {
    return this.source.size;
  }

  expect(start: number, end: number): void {
    this.source.expect?.(start, end);
  }

  /** The bytes are valid until the next call. `wantedUntil` says how far reading ahead is of use. */
  async borrow(offset: number, length: number, wantedUntil = 0): Promise<Uint8Array> {
    if (!(offset >= 0 && length >= 0 && offset + length <= this.size)) {
      throw corrupt(`${length} bytes at offset ${offset} lie outside the file`);
    }
    if (offset < this.start || offset + length > this.end) {
      const end = Math.min(this.size, wantedUntil, offset + length + READ_AHEAD);
      await this.moveTo(offset, Math.max(length, end - offset));
    }
    return this.buffer.subarray(offset - this.start, offset - this.start + length);
  }

  async copy(offset: number, length: number): Promise<Uint8Array> {
    return (await this.borrow(offset, length)).slice();
  }

  /** For a caller that goes through many files. What was borrowed is gone after it. */
  close(): void {
    release(this.buffer);
  }

  private async moveTo(offset: number, length: number): Promise<void> {
    checkPieceSize(length);
    const overlaps = offset >= this.start && offset < this.end;
    const kept = overlaps ? this.buffer.subarray(offset - this.start, this.end - this.start) : new Uint8Array(0);
    const old = this.buffer;
    if (length > old.length) {
      this.buffer = new Uint8Array(Buffer.allocUnsafeSlow(Math.min(this.size, Math.ceil(length * 1.25))).buffer);
    }
    const keptLength = kept.length;
    this.buffer.set(kept);
    if (old !== this.buffer) release(old);
    // Holds nothing if the read fails.
    this.end = this.start = offset;
    await this.source.read(this.buffer.subarray(keptLength, length), offset + keptLength);
    this.end = offset + length;
    this.bytesRead += length - keptLength;
  }
}
