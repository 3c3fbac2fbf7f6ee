import { readFileSync } from "node:fs";
import { type Document, isCollection, isMap, isPair, isScalar, LineCounter, parseDocument, visit } from "yaml";
import { codeOf, UsageError } from "../../core/errors.js";
import { type ConfigFile, fileSchema } from "./schema.js";

/** Every mistake is told in one line, as `file:line: what is wrong`. */
export function readConfigFile(path: string): ConfigFile {
  const lineCounter = new LineCounter();
  // The parser takes a lone CR for part of a comment, and with it the rest of the file.
  const text = readText(path).replace(/\r\n?/g, "\n");
  const document = parseDocument(text, { lineCounter, prettyErrors: false });
  const fail = (offset: number, problem: string): never => {
    const { line } = lineCounter.linePos(offset);
    // Text that is pasted from a web page has these, and they look like any other space.
    const hint = text.split("\n")[line - 1]?.includes("\u00a0") ? " The line has a no-break space: type it again." : "";
    throw new UsageError(`${path}:${line}: ${problem}.${hint}`);
  };
  const [syntaxError] = document.errors;
  if (syntaxError) fail(syntaxError.pos[0], `this is not valid YAML: ${withoutUrls(syntaxError.message)}`);

  visit(document, {
    // A key with nothing after it, as when its lines are commented out, counts as absent.
    Pair: (_, { value }) => (isScalar(value) && value.source === "" && value.value === null ? visit.REMOVE : undefined),
    Scalar(_, node) {
      if (typeof node.value !== "string") return;
      node.value = node.value.replace(
        /\$\{(\w+)\}/g,
        (_, name: string) => process.env[name] || fail(node.range?.[0] ?? 0, `set the environment variable ${name}`),
      );
    },
  });

  const { data, error } = fileSchema.safeParse(document.toJS() ?? {});
  if (data) return data;
  // A misspelt key also makes the right one missing, and the misspelling is the more useful to hear of.
  const unknown = error.issues.find((issue) => issue.code === "unrecognized_keys");
  const { path: parents = [], message } = unknown ?? error.issues[0] ?? {};
  const keys = [...parents, ...(unknown?.keys.slice(0, 1) ?? [])];
  const problem = keys.length > 0 && !document.hasIn(keys) && !unknown ? `is missing: it ${message}` : message;
  return fail(offsetOf(document, keys), `${withoutUrls(keys.join(".")) || "the file"} ${problem}`);
}

/** A slip can make a webhook's or a database's address part of a key or of a syntax error. */
function withoutUrls(text: string): string {
  return text.replace(/:\/\/\S+/g, "://***");
}

function readText(path: string): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(path));
  } catch (error) {
    const code = codeOf(error);
    if (code === "ERR_ENCODING_INVALID_ENCODED_DATA") throw new UsageError(`${path} is not UTF-8. Save it as UTF-8.`);
    const cause = code === "ENOENT" ? "it does not exist" : code === "EISDIR" ? "it is a folder" : code;
    throw new UsageError(`Cannot read the configuration ${path}: ${cause}. Give --config a YAML file.`);
  }
}

/** Where the key is written, or else its nearest parent. */
function offsetOf(document: Document, keys: PropertyKey[]): number {
  if (keys.length === 0) return 0;
  const parent = keys.length === 1 ? document.contents : document.getIn(keys.slice(0, -1), true);
  const items: unknown[] = isCollection(parent) ? parent.items : [];
  const item = isMap(parent)
    ? items.find((pair) => isPair(pair) && String(pair.key) === keys.at(-1))
    : items[Number(keys.at(-1))];
  const node = isPair(item) ? item.key : item;
  return ((isScalar(node) || isCollection(node)) && node.range?.[0]) || offsetOf(document, keys.slice(0, -1));
}
