import protobufjs from "protobufjs";
import { storable } from "../../core/text.js";
import { Attributes, MAX_LIST_LENGTH, requireFewAttributes, Slot, slotOf } from "./attributes.js";
import { addSpan, type EncodedSpan, once, type SentSpan } from "./encoding.js";
import { Repeats } from "./repeats.js";

// The tags of the fields that are read: a field's number in OTLP's .proto files, and its wire type.
const varint = (field: number): number => field << 3;
const fixed64 = (field: number): number => (field << 3) | 1;
const delimited = (field: number): number => (field << 3) | 2;

const RESOURCE_SPANS = delimited(1);
const [RESOURCE, SCOPE_SPANS] = [delimited(1), delimited(2)];
const RESOURCE_ATTRIBUTE = delimited(1);
const SPAN = delimited(2);
const [TRACE_ID, SPAN_ID, PARENT_SPAN_ID] = [delimited(1), delimited(2), delimited(4)];
const [START_TIME, END_TIME, ATTRIBUTE, STATUS] = [fixed64(7), fixed64(8), delimited(9), delimited(15)];
const STATUS_CODE = varint(3);
const [KEY, VALUE] = [delimited(1), delimited(2)];
const [STRING, INTEGER, DOUBLE, ARRAY] = [delimited(1), varint(3), fixed64(4), delimited(5)];
const ITEM = delimited(1);

/** No attribute that is read takes a boolean, bytes, a map or a list of lists. So decoding never nests deeply. */
const OTHER_TYPE = Symbol("another type");

/** These seldom come twice, and would only push other values out of memory. */
const UNIQUE = [Slot.replay, Slot.checksum, Slot.order, Slot.rowsSurviving, Slot.postgresValues].reduce(
  (flags, slot) => flags.fill(1, slot, slot + 1),
  new Uint8Array(256),
);
const knownKeys = new Repeats<number>();
const knownValues = new Repeats<unknown>();

/** Reads an `ExportTraceServiceRequest` in one pass, and builds nothing for the fields that are not stored. */
export class ProtobufRequest {
  private readonly reader: protobufjs.Reader;
  private readonly view: DataView;

  constructor(private readonly body: Buffer) {
    this.reader = protobufjs.Reader.create(body);
    this.view = new DataView(body.buffer, body.byteOffset, body.length);
  }

  private readonly decodeKey = (start: number, end: number): number => slotOf(this.body.toString("utf8", start, end));
  private readonly decodeValue = (start: number, end: number): unknown => this.value(start, end, true);

  spans(): EncodedSpan[] {
    const spans: EncodedSpan[] = [];
    this.each(RESOURCE_SPANS, 0, this.body.length, (start, end) => {
      const resource = once(() => this.resource(start, end));
      this.each(SCOPE_SPANS, start, end, (scopeStart, scopeEnd) =>
        this.each(SPAN, scopeStart, scopeEnd, (from, to) => addSpan(spans, () => this.span(from, to, resource()))),
      );
    });
    return spans;
  }

  private resource(start: number, end: number): Attributes {
    const attributes = new Attributes();
    let count = 0;
    this.each(RESOURCE, start, end, (resourceStart, resourceEnd) =>
      this.each(RESOURCE_ATTRIBUTE, resourceStart, resourceEnd, (_, to) => {
        requireFewAttributes(++count);
        this.attribute(to, attributes);
      }),
    );
    return attributes;
  }

  private span(start: number, end: number, resource: Attributes): SentSpan {
    const { reader } = this;
    const span: SentSpan = {
      traceId: "",
      spanId: "",
      parentSpanId: "",
      startNanoseconds: 0,
      endNanoseconds: 0,
      statusCode: 0,
      attributes: new Attributes(),
      resource,
    };
    let count = 0;
    for (reader.pos = start; this.hasMore(end); ) {
      const tag = reader.uint32();
      if (tag === ATTRIBUTE) {
        requireFewAttributes(++count);
        this.attribute(this.fieldEnd(end), span.attributes);
      } else if (tag === TRACE_ID) span.traceId = this.text("hex", end);
      else if (tag === SPAN_ID) span.spanId = this.text("hex", end);
      else if (tag === PARENT_SPAN_ID) span.parentSpanId = this.text("hex", end);
      else if (tag === START_TIME) span.startNanoseconds = reader.fixed32() + reader.fixed32() * 2 ** 32;
      else if (tag === END_TIME) span.endNanoseconds = reader.fixed32() + reader.fixed32() * 2 ** 32;
      else if (tag === STATUS) span.statusCode = this.statusCode(this.fieldEnd(end));
      else this.skip(tag);
    }
    return span;
  }

  private statusCode(end: number): number {
    let code = 0;
    while (this.hasMore(end)) {
      const tag = this.reader.uint32();
      if (tag === STATUS_CODE) code = this.reader.uint32();
      else this.skip(tag);
    }
    return code;
  }

  private attribute(end: number, into: Attributes): void {
    const { reader } = this;
    let slot = -1;
    let valueStart = 0;
    let valueEnd = 0;
    while (this.hasMore(end)) {
      const tag = reader.uint32();
      if (tag === KEY) {
        const keyEnd = this.fieldEnd(end);
        slot = knownKeys.at(this.view, reader.pos, keyEnd, this.decodeKey);
        reader.pos = keyEnd;
      } else if (tag === VALUE) {
        valueEnd = this.fieldEnd(end);
        valueStart = reader.pos;
        reader.pos = valueEnd;
      } else this.skip(tag);
    }
    if (slot >= 0) {
      into.values[slot] =
        UNIQUE[slot] || this.body[valueStart] === INTEGER
          ? this.value(valueStart, valueEnd, true)
          : knownValues.at(this.view, valueStart, valueEnd, this.decodeValue);
    }
    reader.pos = end;
  }

  private value(start: number, end: number, mayBeList: boolean): unknown {
    const { reader } = this;
    let value: unknown;
    for (reader.pos = start; this.hasMore(end); ) {
      const tag = reader.uint32();
      if (tag === STRING) value = storable(this.text("utf8", end));
      else if (tag === INTEGER) value = this.integer(end);
      else if (tag === DOUBLE) value = reader.double();
      else if (tag === ARRAY && mayBeList) value = this.list(this.fieldEnd(end));
      else {
        this.skip(tag);
        if (tag >>> 3 <= 7) value = OTHER_TYPE;
      }
    }
    return value;
  }

  /** Up to four bytes, a varint is a small number and needs no 64-bit arithmetic. */
  private integer(limit: number): number {
    const { reader } = this;
    return limit - reader.pos <= 4 ? reader.uint32() : protobufjs.util.LongBits.from(reader.int64()).toNumber();
  }

  /** One item past the limit is enough for the list to be refused. */
  private list(end: number): unknown[] {
    const items: unknown[] = [];
    this.each(ITEM, this.reader.pos, end, (from, to) => {
      if (items.length <= MAX_LIST_LENGTH) items.push(this.value(from, to, false));
    });
    return items;
  }

  /** Visits the fields of a message that have this tag. */
  private each(wanted: number, start: number, end: number, visit: (start: number, end: number) => void): void {
    const { reader } = this;
    for (reader.pos = start; this.hasMore(end); ) {
      const tag = reader.uint32();
      if (tag === wanted) {
        const fieldEnd = this.fieldEnd(end);
        visit(reader.pos, fieldEnd);
        reader.pos = fieldEnd;
      } else this.skip(tag);
    }
  }

  private text(encoding: "hex" | "utf8", limit: number): string {
    const end = this.fieldEnd(limit);
    const text = this.body.toString(encoding, this.reader.pos, end);
    this.reader.pos = end;
    return text;
  }

  /** Reads a field's length, and gives the place where the field ends. */
  private fieldEnd(limit: number): number {
    const end = this.reader.uint32() + this.reader.pos;
    return end > limit ? overrun() : end;
  }

  private hasMore(end: number): boolean {
    return this.reader.pos > end ? overrun() : this.reader.pos < end;
  }

  private skip(tag: number): void {
    this.reader.skipType(tag & 7, 0, tag >>> 3);
  }
}

function overrun(): never {
  throw new Error("a field is longer than the message that holds it");
}
