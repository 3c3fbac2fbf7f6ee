// A string also ends with the text. Otherwise each quote in one that was cut short would be tried as a start.
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"?|-?(?:\d[\d.eE+-]*|Infinity)|NaN/g;

/** Gives every number as its text, since `JSON.parse` rounds snapshot ids and bounds. Python's bare NaN is taken too. */
export function parseExactJson(text: string): unknown {
  return JSON.parse(text.replace(STRING_OR_NUMBER, (token) => (token.startsWith('"') ? token : `"${token}"`)));
}
