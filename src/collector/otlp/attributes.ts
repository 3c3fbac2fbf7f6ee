import { Attribute, OLDER_NAMES } from "../../core/attributes.js";

export const MAX_LABEL_LENGTH = 512;
export const MAX_LIST_LENGTH = 10_000;
const MAX_ATTRIBUTES = 10_000;

const NAMES: string[] = [...Object.values(Attribute), ...Object.values(OLDER_NAMES)];
const SLOTS = new Map(NAMES.map((name, slot) => [name, slot]));
const OLDER_SLOTS = NAMES.map((name) => slotOf(OLDER_NAMES[name] ?? name));

/** Where each attribute's value is kept. */
export const Slot = Object.fromEntries(Object.entries(Attribute).map(([key, name]) => [key, slotOf(name)])) as Record<
  keyof typeof Attribute,
  number
>;

/** -1 for an attribute that is never read. */
export function slotOf(name: string): number {
  return SLOTS.get(name) ?? -1;
}

export function requireFewAttributes(count: number): void {
  if (count > MAX_ATTRIBUTES) throw new Error(`a span or resource may have at most ${MAX_ATTRIBUTES} attributes`);
}

/** The attributes that prunewatch knows. A value of the wrong type throws when it is read, with a message for the sender. */
export class Attributes {
  /** By slot. Text is fit to be stored, and a list may be shared with other spans. */
  readonly values: unknown[] = new Array(NAMES.length);

  text(slot: number): string | undefined {
    const value = this.get(slot);
    return value === undefined ? undefined : asText(value, slot);
  }

  /** Short text that is stored as it is. */
  label(slot: number): string | undefined {
    const text = this.text(slot);
    return text && text.length > MAX_LABEL_LENGTH ? refuse(slot, `at most ${MAX_LABEL_LENGTH} characters`) : text;
  }

  count(slot: number): number | undefined {
    const value = this.get(slot);
    return value === undefined || isCount(value) ? value : refuse(slot, COUNT);
  }

  texts(slot: number): string[] | undefined {
    const list = this.list(slot);
    return list === undefined || list.every(isText) ? list : list.map((item) => asText(item, slot));
  }

  counts(slot: number): number[] | undefined {
    const list = this.list(slot);
    return list === undefined || list.every(isCount) ? list : refuse(slot, COUNT);
  }

  private list(slot: number): unknown[] | undefined {
    const value = this.get(slot);
    if (!Array.isArray(value)) return value === undefined ? undefined : [value];
    return value.length > MAX_LIST_LENGTH ? refuse(slot, `a list of at most ${MAX_LIST_LENGTH} items`) : value;
  }

  private get(slot: number): unknown {
    const value = this.values[slot] ?? this.values[OLDER_SLOTS[slot] as number];
    return isText(value) && value.length === 0 ? undefined : value;
  }
}

const COUNT = "a whole number from 0 to 2^53 - 1";

const isText = (value: unknown): value is string => typeof value === "string";
const isCount = (value: unknown): value is number => Number.isSafeInteger(value) && (value as number) >= 0;

function asText(value: unknown, slot: number): string {
  if (isText(value)) return value;
  return Number.isFinite(value) ? String(value) : refuse(slot, "a string");
}

function refuse(slot: number, expected: string): never {
  throw new Error(`${NAMES[slot]} must be ${expected}`);
}
