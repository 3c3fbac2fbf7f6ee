import { corrupt, Unreadable } from "../../auditor/unreadable.js";
import { type ColumnType, columnType } from "./column-type.js";
import { required, type Struct } from "./thrift.js";

export interface Leaf {
  path: string[];
  /** The field id of each step of the path. */
  ids: (number | undefined)[];
  /** The dotted path. */
  name: string;
  type: ColumnType;
  /** Whether the leaf itself cannot be NULL. What holds it still may. */
  isRequired: boolean;
  maxDefinition: number;
  maxRepetition: number;
  /** The definition level from which an entry is an element of the innermost list; 0 outside lists. */
  elementDefinition: number;
  /** The definition level from which the column itself, or its outermost list, is not null. */
  rowDefinition: number;
}

type Ancestry = Omit<Leaf, "name" | "type" | "isRequired">;

const Repetition = { required: 0, optional: 1, repeated: 2 };
const DEEPEST_NESTING = 200;
/** Of all leaves' paths together. A group's name is stored once, and repeated in the path of each leaf below it. */
const LONGEST_PATHS = 2 ** 25;

/** The leaves of the footer's flattened schema tree, in the order of a row group's column chunks. */
export function leavesOf(elements: Struct[], columnOrders: Struct[] = []): Leaf[] {
  const leaves: Leaf[] = [];
  let next = 1;
  let pathsLength = 0;

  function visitChildren(group: Struct, parent: Ancestry): void {
    if (parent.path.length > DEEPEST_NESTING) throw new Unreadable("too_large", "the schema is nested too deeply");
    for (let remaining = group.int(5) ?? 0; remaining > 0; remaining--) {
      const element = required(elements[next++], "a field of the schema");
      const ancestry = descend(parent, element);
      if (element.int(5) || element.int(1) === undefined) {
        visitChildren(element, ancestry);
      } else {
        const type = columnType(element, columnOrders[leaves.length]);
        const isRequired = ancestry.maxDefinition === parent.maxDefinition;
        const name = ancestry.path.join(".");
        pathsLength += name.length;
        if (pathsLength > LONGEST_PATHS) throw new Unreadable("too_large", "the columns' paths exceed 32 MiB");
        leaves.push({ name, type, isRequired, ...ancestry });
      }
    }
  }

  visitChildren(required(elements[0], "the schema"), {
    path: [],
    ids: [],
    rowDefinition: 0,
    maxDefinition: 0,
    maxRepetition: 0,
    elementDefinition: 0,
  });
  if (next < elements.length) throw corrupt("the schema has fields outside its root");
  return leaves;
}

function descend(parent: Ancestry, element: Struct): Ancestry {
  const repetition = element.int(3) ?? Repetition.required;
  const isRepeated = repetition === Repetition.repeated;
  const maxDefinition = parent.maxDefinition + Number(repetition !== Repetition.required);
  return {
    path: [...parent.path, required(element.text(4), "a field's name")],
    ids: [...parent.ids, element.int(9)],
    rowDefinition: isRepeated || parent.maxRepetition > 0 ? parent.rowDefinition : maxDefinition,
    maxDefinition,
    maxRepetition: parent.maxRepetition + Number(isRepeated),
    elementDefinition: isRepeated ? maxDefinition : parent.elementDefinition,
  };
}
