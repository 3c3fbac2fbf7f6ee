/** Postgres stores neither a NUL nor half of a surrogate pair. */
export function storable(text: string): string {
  return text.isWellFormed() && !text.includes("\0") ? text : text.toWellFormed().replaceAll("\0", "\ufffd");
}

/** Without spaces and the characters that show as nothing, of which the blank Braille pattern is one. */
export function visiblePartOf(text: string): string {
  return text.replace(/[\s\p{C}\p{Default_Ignorable_Code_Point}\u2800]/gu, "");
}
