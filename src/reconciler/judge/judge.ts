import { isComparable } from "../../core/checksum/checksum.js";
import type { Reported } from "../../core/replay.js";
import { Inconclusive, type Outcome } from "../../core/verdict.js";
import { EngineFailure, type Rerun, type Variant } from "../../engines/engine.js";
import { agreeWithinRounding } from "./float-tolerance.js";
import { orderAgrees } from "./order.js";
import { RowDifference } from "./row-difference.js";
import type { Run, Runner } from "./runner.js";

export type Judgement = Pick<Outcome, "verdict" | "basis" | "detail"> & Partial<Outcome>;

/** Reaches a verdict in as few runs as it can. docs/verdicts.md walks through the steps. */
export class Judge {
  constructor(
    private readonly rerun: Rerun,
    private readonly runner: Runner,
    private readonly reported: Reported,
  ) {}

  async decide(): Promise<Judgement> {
    const { rerun, reported } = this;
    const reference = await this.runner.once("reference", "as_written");
    const isOnSameData = isComparable(reported.checksum) && reported.snapshot === rerun.snapshot;
    if (isOnSameData && !rerun.contextDoubt && this.agree(reported, reference)) {
      return { verdict: "match", basis: "reported", detail: "The application got the reference result." };
    }
    const paired = await this.comparePair(reference);
    if (!isOnSameData || reported.checksum === reference.checksum) return paired;
    const doubt = rerun.contextDoubt ?? rerun.rewriteDoubt;
    if (paired.verdict === "mismatch") return doubt ? paired : { ...paired, basis: "reported" };
    if (await this.hasOneAnswer(reference)) return this.blameApplicationRun(reference, doubt);
    if (await this.mayExplainApplicationRun(reference)) return paired;
    const detail =
      "The application got another result than both sides get now, and the query may or may not allow that.";
    throw new Inconclusive(doubt ? "context_differs" : "nondeterministic", detail);
  }

  /** Rounding keeps the number of rows, and ties that matter show when they are broken either way. */
  private async mayExplainApplicationRun(reference: Run): Promise<boolean> {
    const { floats, unsettled } = await this.rerun.freedom();
    if (unsettled) return true;
    if ((this.reported.rows ?? reference.rows) !== reference.rows) return false;
    return floats || !(await this.isSameEitherWay(reference));
  }

  private agree(one: Pick<Reported, "checksum" | "order">, other: Run): boolean {
    return one.checksum === other.checksum && (!this.rerun.ordered || one.order === other.order);
  }

  private async comparePair(reference: Run): Promise<Judgement> {
    const pruned = await this.runner.once("pruned", "as_written").catch(keepEngineFailure);
    if (pruned instanceof EngineFailure) return this.confirmFailure(pruned, reference);
    if (this.agree(pruned, reference)) return match("The pruned result equals the reference result.");

    const { ties, floats, unsettled } = await this.rerun.freedom();
    if (unsettled) throw new Inconclusive("nondeterministic", `The results differ, but the query ${unsettled}.`);
    const hasSameRows = pruned.checksum === reference.checksum;
    if (hasSameRows && !floats) {
      const agrees = await orderAgrees(this.runner, reference).catch(ignoreFailedRewrite);
      if (agrees) return match("The results are equal; only rows that tie in the ORDER BY changed places.");
      if (agrees === false && ties !== "inner") return this.confirmMismatch("as_written");
    } else if (await this.hasOneAnswer(reference)) {
      return this.confirmMismatch("as_written");
    }
    return this.compareSettled(floats);
  }

  /** The query allows several answers, so both sides run a form of it that allows one. */
  private async compareSettled(floats: boolean): Promise<Judgement> {
    const reference = await this.runner.once("reference", "settled").catch(ignoreFailedRewrite);
    const pruned = reference && (await this.runner.once("pruned", "settled").catch(ignoreFailedRewrite));
    if (pruned && !this.agree(pruned, reference)) return this.confirmMismatch("settled");
    if (pruned && floats && (await agreeWithinRounding(this.runner))) {
      const detail = "The results differ by float rounding alone: summed in one order, they are equal bit for bit.";
      return { ...match(detail), tolerance: true };
    }
    const freedom = floats ? "rows that tie or the rounding of float aggregates" : "which of several rows it picks";
    throw new Inconclusive("nondeterministic", `The results differ, but the query leaves open ${freedom}.`);
  }

  /** A final LIMIT leaves no choice if breaking its ties either way gives the same rows. */
  private async hasOneAnswer(reference: Run): Promise<boolean> {
    const { ties, floats, unsettled } = await this.rerun.freedom();
    if (unsettled || floats || ties === "inner") return false;
    return ties === "none" || this.isSameEitherWay(reference);
  }

  private async isSameEitherWay(reference: Run): Promise<boolean> {
    for (const variant of ["settled", "settled_in_reverse"] as const) {
      const settled = await this.runner.once("reference", variant).catch(ignoreFailedRewrite);
      if (settled?.checksum !== reference.checksum) return false;
    }
    return true;
  }

  private async confirmMismatch(variant: Variant): Promise<Judgement> {
    const pruned = await this.runner.once("pruned", variant);
    const reference = await this.runner.once("reference", variant);
    const difference = new RowDifference(pruned, reference);
    this.requireAgreement(reference, await this.runner.again("reference", variant, difference.visitReference));
    const hasSameRows = pruned.checksum === reference.checksum;
    if (!hasSameRows) await this.runner.again("pruned", variant, difference.visitPruned);
    const what = hasSameRows ? "has the right rows in the wrong order" : "differs from the reference result";
    const when = variant === "settled" ? ", even with ties broken and floats summed in one order" : "";
    const examples = { missing_rows: difference.missing, extra_rows: difference.extra };
    return { ...mismatch(`The pruned result ${what}${when}.`), ...examples };
  }

  /** It stands as a mismatch only if the audit then finds a false claim. */
  private async confirmFailure(failure: EngineFailure, reference: Run): Promise<Judgement> {
    const { ties, floats, unsettled } = await this.rerun.freedom();
    const second = await this.runner.again("reference", "as_written");
    if (ties === "none" && !floats && !unsettled) this.requireAgreement(reference, second);
    const detail = "The pruned run fails on false metadata, where the reference succeeds.";
    return { ...mismatch(detail), engine_message: failure.engineMessage };
  }

  /** Both sides agree now, yet the application got something else from the same files. */
  private async blameApplicationRun(reference: Run, contextDoubt: string | undefined): Promise<Judgement> {
    const { engineVersion } = this.rerun;
    const doubt = this.reported.engineVersion === engineVersion ? contextDoubt : "it ran on another engine version";
    if (doubt) throw new Inconclusive("context_differs", `The application got another result, but ${doubt}.`);
    this.requireAgreement(reference, await this.runner.again("reference", "as_written"));
    const detail = "The application's result differs from the reference, though a pruned run now agrees with it.";
    return { ...mismatch(detail), basis: "reported", cause: "unreproduced" };
  }

  private requireAgreement(first: Run, second: Run): void {
    if (first.checksum !== second.checksum) {
      throw new Inconclusive("nondeterministic", "Two reference runs on the same data gave different results.");
    }
  }
}

function match(detail: string): Judgement {
  return { verdict: "match", basis: "paired", detail };
}

function mismatch(detail: string): Judgement {
  return { verdict: "mismatch", basis: "paired", cause: "unknown", detail };
}

function keepEngineFailure(error: unknown): EngineFailure {
  if (error instanceof EngineFailure) return error;
  throw error;
}

/** Not every query can be settled. One that cannot is left undecided, which says nothing against the engine. */
function ignoreFailedRewrite(error: unknown): undefined {
  if (error instanceof EngineFailure || (error instanceof Inconclusive && error.reason === "not_replayable")) return;
  throw error;
}
