/** In a list of columns: all of them. */
export const ANY_COLUMN = "*";
