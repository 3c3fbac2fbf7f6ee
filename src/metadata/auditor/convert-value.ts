import { floorDivide, type Scalar, type ValueType } from "./scalar.js";
import { Unreadable } from "./unreadable.js";

const BYTES = new Set(["text", "binary", "uuid"]);

/** How a stored value is read in a column whose type has been widened since. The order of values is kept. */
export function converter(from: ValueType, to: ValueType): (value: Scalar) => Scalar {
  if (BYTES.has(from.name) && BYTES.has(to.name)) return (value) => value;
  if (from.name === "integer" && to.name === "float") return Number;
  if (from.name === "date" && to.name === "timestamp")
    return (days) => (days as bigint) * 86_400n * 10n ** BigInt(to.fractionDigits);
  if (from.name !== to.name && !(from.name === "integer" && to.name === "decimal")) {
    throw new Unreadable("unsupported", `the file holds ${from.name} values, and the table says ${to.name}`);
  }
  const shift = digitsOf(to) - digitsOf(from);
  if (shift === 0) return (value) => value;
  const factor = 10n ** BigInt(Math.abs(shift));
  return (value) => (shift > 0 ? (value as bigint) * factor : floorDivide(value as bigint, factor)[0]);
}

function digitsOf(type: ValueType): number {
  return "scale" in type ? type.scale : "fractionDigits" in type ? type.fractionDigits : 0;
}
