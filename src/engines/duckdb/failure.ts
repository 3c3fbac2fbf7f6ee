import { messageOf } from "../../core/errors.js";
import { Inconclusive } from "../../core/verdict.js";
import { EngineFailure } from "../engine.js";

/** DuckDB tells the kind of an error only by the start of its message. */
export function failureOf(error: unknown): Inconclusive {
  if (error instanceof Inconclusive) return error;
  const message = messageOf(error);
  if (message.startsWith("Out of Memory Error")) {
    return new Inconclusive("over_budget", "The query needs more memory than budget.memory allows.", message);
  }
  if (message.startsWith("Permission Error")) {
    return new Inconclusive("refused", "The query tried to open a file outside its source.", message);
  }
  if (/^(Binder|Catalog|Parser) Error/.test(message)) {
    return new Inconclusive(
      "not_replayable",
      "The query names a column, function or type that the rerun lacks.",
      message,
    );
  }
  return new EngineFailure(message);
}
