import { CompiledQuery } from "kysely";
import type { Store } from "./schema.js";

const HEADER = Buffer.from("PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0", "latin1");
const TRAILER = Buffer.from([0xff, 0xff]);
const POSTGRES_EPOCH_MS = Date.UTC(2000, 0, 1);
const [BIGINT_OID, TEXT_OID] = [20, 25];
const NULL = -1;

/** Kysely knows no COPY, so the rows go as the statement's one parameter, and each pool sends them its own way. */
export async function copyIn(store: Store, table: string, columns: string[], rows: Buffer): Promise<void> {
  await store.executeQuery(CompiledQuery.raw(`COPY ${table} (${columns}) FROM STDIN (FORMAT binary)`, [rows]));
}

export const isCopy = (statement: string): boolean => statement.startsWith("COPY ");

/** Writes rows in the binary format of COPY. A value that is undefined becomes NULL. */
export class BinaryRows {
  private bytes: Buffer;
  private view: DataView;
  private at = 0;
  private readonly starts: number[] = [];

  constructor(expectedBytes: number) {
    this.bytes = Buffer.allocUnsafeSlow(expectedBytes);
    this.view = new DataView(this.bytes.buffer);
  }

  /** Gives the row's place, from 0. */
  startRow(fields: number): number {
    this.makeRoom(2);
    this.view.setInt16(this.at, fields);
    this.at += 2;
    return this.starts.push(this.at - 2) - 1;
  }

  /** All that a COPY of these rows, in this order, must be sent. */
  select(places: number[]): Buffer {
    const output = Buffer.allocUnsafe(HEADER.length + this.at + TRAILER.length);
    let end = HEADER.copy(output);
    for (const place of places)
      end += this.bytes.copy(output, end, this.starts[place], this.starts[place + 1] ?? this.at);
    return output.subarray(0, end + TRAILER.copy(output, end));
  }

  /** Orders two rows by a run of their bytes. */
  compare(one: number, other: number, offset: number, length: number): number {
    const [left, right] = [(this.starts[one] as number) + offset, (this.starts[other] as number) + offset];
    let difference = 0;
    for (let at = 0; difference === 0 && at < length; at++) {
      difference = (this.bytes[left + at] as number) - (this.bytes[right + at] as number);
    }
    return difference;
  }

  ascii(place: number, offset: number, length: number): string {
    const start = (this.starts[place] as number) + offset;
    return this.bytes.toString("latin1", start, start + length);
  }

  text(value: string | undefined): void {
    if (!this.hasValue(value)) return;
    this.makeRoom(4 + 3 * value.length);
    const { bytes } = this;
    const start = this.at + 4;
    // For short ASCII, this loop is quicker than a call out of JavaScript.
    let length = 0;
    for (; length < value.length; length++) {
      const code = value.charCodeAt(length);
      if (code > 127) break;
      bytes[start + length] = code;
    }
    if (length < value.length) length = bytes.write(value, start);
    this.view.setInt32(this.at, length);
    this.at = start + length;
  }

  bigint(value: number | undefined): void {
    if (!this.hasValue(value)) return;
    this.int32(8);
    this.int32(Math.floor(value / 2 ** 32));
    this.int32(value);
  }

  double(value: number | undefined): void {
    if (!this.hasValue(value)) return;
    this.int32(8);
    this.makeRoom(8);
    this.view.setFloat64(this.at, value);
    this.at += 8;
  }

  boolean(value: boolean): void {
    this.int32(1);
    this.makeRoom(1);
    this.bytes[this.at++] = value ? 1 : 0;
  }

  timestamp(value: Date): void {
    this.bigint((value.getTime() - POSTGRES_EPOCH_MS) * 1000);
  }

  texts(values: string[] | undefined): void {
    this.array(values, TEXT_OID, this.text);
  }

  bigints(values: number[] | undefined): void {
    this.array(values, BIGINT_OID, this.bigint);
  }

  private array<Item>(items: Item[] | undefined, type: number, write: (item: Item) => void): void {
    if (!this.hasValue(items)) return;
    const start = this.at;
    // The field's length, which is filled in below. Then one dimension, no NULLs, and indexes from 1.
    for (const word of [0, 1, 0, type, items.length, 1]) this.int32(word);
    for (const item of items) write.call(this, item);
    this.view.setInt32(start, this.at - start - 4);
  }

  /** Writes NULL if there is none. */
  private hasValue<Value>(value: Value | undefined): value is Value {
    if (value === undefined) this.int32(NULL);
    return value !== undefined;
  }

  /** Writes the low 32 bits. */
  private int32(value: number): void {
    this.makeRoom(4);
    this.view.setInt32(this.at, value);
    this.at += 4;
  }

  private makeRoom(bytes: number): void {
    if (this.at + bytes <= this.bytes.length) return;
    const larger = Buffer.allocUnsafeSlow(2 * (this.at + bytes));
    this.bytes.copy(larger, 0, 0, this.at);
    this.bytes = larger;
    this.view = new DataView(larger.buffer);
  }
}
