export interface Token {
  kind: "word" | "quoted" | "literal" | "parameter" | "symbol";
  text: string;
  /** Where the token starts in the SQL. */
  at: number;
}

// Every quoted form also ends at the end of the text, so a truncated literal is still a literal.
const PLAIN_STRING = "'[^']*(?:''[^']*)*'?";
const ESCAPED_STRING = String.raw`'[^'\\]*(?:(?:\\[^]|'')[^'\\]*)*'?`;
const DOLLAR_STRING = String.raw`\$(?<tag>(?:[\p{L}_][\p{L}\d_]*)?)\$[^]*?(?:\$\k<tag>\$|$)`;
const NUMBER = String.raw`0[xob][\da-f_]+|(?:\d[\d_]*\.?[\d_]*|\.\d[\d_]*)(?:e[+-]?\d+)?`;

function lexer(string: string, quoted: string, lineComment = String.raw`--[^\r\n]*`): RegExp {
  const alternatives = [
    String.raw`(\s+|${lineComment}|/\*)`,
    `(e${ESCAPED_STRING}|[bnx]?${string}|${DOLLAR_STRING}|${NUMBER})`,
    String.raw`([\p{L}_][\p{L}\p{M}\p{N}_$]*)`,
    `(${quoted})`,
    String.raw`(\?\d*|\$[\p{L}\d_]+)`,
    String.raw`::|:=|=>|->>?|<[=>]|[>!=]=|\|\||//|[^]`,
  ];
  return new RegExp(alternatives.join("|"), "iuy");
}

const STANDARD = lexer(PLAIN_STRING, PLAIN_STRING.replaceAll("'", '"'));
const withBackslashes = (lineComment?: string, ...otherStrings: string[]): RegExp =>
  lexer(
    `(?:${[ESCAPED_STRING, ESCAPED_STRING.replaceAll("'", '"'), ...otherStrings].join("|")})`,
    ESCAPED_STRING.replaceAll("'", "`"),
    lineComment,
  );
const MYSQL = withBackslashes(String.raw`(?:--|#)[^\n]*`);
const BACKSLASH_SYSTEMS = new Map([
  ["mysql", MYSQL],
  ["mariadb", MYSQL],
  ["clickhouse", withBackslashes(String.raw`(?:--|#|//)[^\n]*`, "‘[^’]*’?")],
  ["hive", withBackslashes()],
]);

const STANDARD_SYSTEMS = new Set(["duckdb", "pyarrow", "postgresql", "trino", "presto", "cockroachdb"]);

/** In these a comment ends at the first closing mark. Elsewhere comments nest. */
const FLAT_COMMENT_SYSTEMS = new Set(["trino", "presto", "mysql", "mariadb"]);

/** In any other system's text, some literals might be taken for names. */
export function knowsLiteralsOf(system: string): boolean {
  return STANDARD_SYSTEMS.has(system) || BACKSLASH_SYSTEMS.has(system);
}

/** Splits SQL without parsing it, and drops comments. `system` is a `db.system.name`. */
export function tokenise(sql: string, system = ""): Token[] {
  const pattern = BACKSLASH_SYSTEMS.get(system) ?? STANDARD;
  const tokens: Token[] = [];
  pattern.lastIndex = 0;
  for (let match = pattern.exec(sql); match; match = pattern.exec(sql)) {
    const [text, ignored, literal, , word, quoted, parameter] = match;
    if (ignored === "/*") pattern.lastIndex = endOfComment(sql, pattern.lastIndex, system);
    if (ignored) continue;
    const kind = word ? "word" : literal ? "literal" : quoted ? "quoted" : parameter ? "parameter" : "symbol";
    tokens.push({ kind, text, at: match.index });
  }
  return tokens;
}

function endOfComment(sql: string, from: number, system: string): number {
  const marks = FLAT_COMMENT_SYSTEMS.has(system) ? /\*\//g : /\/\*|\*\//g;
  marks.lastIndex = from;
  for (let depth = 1; depth > 0; ) {
    const mark = marks.exec(sql);
    if (!mark) return sql.length;
    depth += mark[0] === "/*" ? 1 : -1;
  }
  return marks.lastIndex;
}

export function splitStatements(tokens: Token[]): Token[][] {
  const statements: Token[][] = [[]];
  for (const token of tokens) {
    if (token.text === ";") statements.push([]);
    else statements.at(-1)?.push(token);
  }
  return statements.filter((statement) => statement.length > 0);
}

const QUERY_OPENERS = new Set(["select", "with", "from", "values", "table", "pivot", "unpivot", "("]);

export function isQuery(statement: Token[]): boolean {
  return QUERY_OPENERS.has(statement[0]?.text.toLowerCase() ?? "");
}

/** The first name after the FROM of a SELECT, without its schema. It labels a span, and nothing rests on it. */
export function firstTable(tokens: Token[]): string | undefined {
  const selects = [false];
  for (const [at, { text }] of tokens.entries()) {
    if (text === "(") selects.push(false);
    else if (text === ")") selects.pop();
    else if (/^select$/i.test(text)) selects[selects.length - 1] = true;
    if (!/^from$/i.test(text) || !selects.at(-1) || /^(distinct|\.)$/i.test(tokens[at - 1]?.text ?? "")) continue;
    let last = at + 1;
    while (tokens[last + 1]?.text === ".") last += 2;
    const name = tokens[last];
    if (name?.kind === "quoted") return name.text.slice(1, -1);
    if (name?.kind === "word" && tokens[last + 1]?.text !== "(") return name.text;
  }
  return undefined;
}
