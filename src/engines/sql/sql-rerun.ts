import type { Freedom, Variant } from "../engine.js";
import { tiesOf, unsettledChoice } from "./choices.js";
import { has, type Level, print } from "./outline.js";
import { type Sums, settleSums, settleTies, sumsIn } from "./settle.js";

/** What the engines share whose SQL prunewatch does not parse: the query's freedom and settled forms, from its outline. */
export abstract class SqlRerun {
  /** The number of columns in the result, which the first run tells. */
  protected columns = 0;
  private knownFreedom?: Promise<Freedom>;

  constructor(
    protected readonly query: Level,
    private readonly sums: Sums,
  ) {}

  get ordered(): boolean {
    return has(this.query, "order by");
  }

  freedom(): Promise<Freedom> {
    this.knownFreedom ??= this.findFreedom();
    return this.knownFreedom;
  }

  /** The definitions of the views that the query reads, directly or not. */
  protected abstract views(): Promise<Level[]>;
  /** Whether any sum in this query or view may be over floats. */
  protected abstract sumsFloats(query: Level): Promise<boolean>;
  /** What else can vary on this engine, as a phrase. */
  protected abstract varies(views: Level[]): Promise<string | undefined>;

  protected async textOf(variant: Variant): Promise<string> {
    if (variant === "as_written") return print(this.query);
    const query = settleTies(this.query, this.columns, variant === "settled_in_reverse");
    return print((await this.freedom()).floats ? settleSums(query, this.sums) : query);
  }

  private async findFreedom(): Promise<Freedom> {
    const { query } = this;
    const views = await this.views();
    const hasFloats = async (level: Level): Promise<boolean> =>
      sumsIn(level, this.sums).length > 0 && this.sumsFloats(level);
    let unsettled = (await this.varies(views)) ?? unsettledChoice(query, views);
    for (const view of views) if (!unsettled && (await hasFloats(view))) unsettled = "reads a view that sums floats";
    return { ties: tiesOf(query), floats: await hasFloats(query), unsettled };
  }
}
