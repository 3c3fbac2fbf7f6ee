import { Checksum } from "../../core/checksum/checksum.js";
import type { RowBatch } from "../../core/checksum/row-batch.js";
import type { Counters } from "../../core/counters.js";
import { remember } from "../../core/remember.js";
import { Inconclusive } from "../../core/verdict.js";
import { EngineOutage, type Explanation, type Rerun, type Side, type Variant } from "../engine.js";
import { SET_OPERATORS } from "../sql/choices.js";
import { has, type Level, levelsOf, print } from "../sql/outline.js";
import { SqlRerun } from "../sql/sql-rerun.js";
import { ValueBatch } from "../value-batch.js";
import { findCause, type Trial } from "./cause.js";
import { caveatOf } from "./caveat.js";
import { digestOfRest, hasPartsOfAll, type Parts, partsOf, pinTo, snapshotOf, stillHolds } from "./data-version.js";
import { type Call, looseClause, resolvedCalls, SUMS, varyingCall } from "./freedom.js";
import type { Vetted } from "./guard.js";
import { countersOf, type Read, readsOf } from "./plan.js";
import type { Request, Server } from "./server.js";
import type { Sides } from "./sides.js";
import type { Mechanism, Settings } from "./switches.js";

/** A longer filter would not fit in a request's URL. */
const MAX_PIN_LENGTH = 20_000;

export interface Prepared extends Vetted {
  query: Level;
  parameters: Record<string, unknown>;
  sides: Sides;
  /** The names of the application's and the query's settings that the rerun goes without. */
  dropped: string[];
  parts: Parts;
}

export class ClickHouseRerun extends SqlRerun implements Rerun {
  readonly engineVersion: string;
  readonly settings: Settings;
  readonly caveat?: string;
  private parts: Parts;
  private pin?: Settings;
  /** Present once the data is held still. */
  private rest?: string;
  private readonly reads = new Map<Side, Promise<Read[]>>();
  private readonly calls = new Map<Level, Promise<Call[] | undefined>>();

  constructor(
    private readonly server: Server,
    private readonly prepared: Prepared,
  ) {
    super(prepared.query, SUMS);
    const { sides } = prepared;
    this.parts = prepared.parts;
    this.engineVersion = sides.version;
    this.settings = { ...sides.restored, ...sides.off };
    this.caveat = caveatOf(sides.alwaysOn, prepared.dropped);
  }

  get snapshot(): string | null {
    return hasPartsOfAll(this.parts, this.prepared.tables) ? snapshotOf(this.parts) : null;
  }

  override get ordered(): boolean {
    return super.ordered && !has(this.query, ...SET_OPERATORS);
  }

  async run(side: Side, variant: Variant, consume: (batch: RowBatch) => void): Promise<Counters> {
    const request = this.request(await this.textOf(variant), side);
    const [{ columns, read_bytes, read_rows }, reads] = await Promise.all([
      this.server.stream(request, (rows, types) => consume(new ValueBatch(rows, types))),
      this.readsOn(side),
    ]);
    if (variant === "as_written") this.columns = columns.length;
    const counters = countersOf(reads);
    const mustReadAll = side === "reference" && this.prepared.sides.alwaysOn.length === 0;
    if (mustReadAll && counters.groupsRead !== counters.groupsConsidered) {
      throw new Inconclusive("reference_pruned", "The plan shows that the reference run skipped granules.");
    }
    return read_bytes === undefined
      ? counters
      : { ...counters, bytesOpened: Number(read_bytes), rowsScanned: Number(read_rows) };
  }

  /** A pin makes the server plan otherwise, so it is used only once the parts are seen to change. */
  async holdStill(): Promise<boolean> {
    const { server, prepared } = this;
    const before = snapshotOf(this.parts);
    this.parts = await partsOf(server, prepared.tables);
    this.rest = await digestOfRest(server, prepared.tables, this.parts, prepared.sides.settings("reference"));
    if (before === this.snapshot) return false;
    const pin = pinTo(this.parts);
    const mergesOnRead = "final" in this.settings || levelsOf(this.query).some((level) => has(level, "final"));
    const canPin = prepared.views.length === 0 && !mergesOnRead && JSON.stringify(pin).length < MAX_PIN_LENGTH;
    if (canPin && before !== snapshotOf(this.parts)) this.pin = pin;
    return true;
  }

  async dataChanged(): Promise<boolean> {
    const { server, prepared } = this;
    if (this.rest === undefined) return false;
    const now = await partsOf(server, prepared.tables);
    if (this.pin ? !stillHolds(this.parts, now) : snapshotOf(now) !== snapshotOf(this.parts)) return true;
    return (
      this.rest !== (await digestOfRest(server, prepared.tables, this.parts, prepared.sides.settings("reference")))
    );
  }

  async findCause(): Promise<Explanation> {
    this.server.deadline.renew();
    const text = await this.textOf("settled");
    const trial: Trial = async (only, ignored) => {
      const checksum = new Checksum();
      await this.server.stream(this.request(text, "reference", only, ignored), (rows, types) =>
        checksum.add(new ValueBatch(rows, types)),
      );
      return { rows: checksum.rows, digest: this.ordered ? checksum.order : checksum.value };
    };
    const tables = this.prepared.tables.map(({ database, name }) => `${database}.${name}`);
    const explanation = await findCause(trial, await this.readsOn("pruned"), tables);
    return (await this.dataChanged()) ? { cause: "unknown", findings: [], hazards: [] } : explanation;
  }

  close(): Promise<void> {
    return this.server.close();
  }

  protected async views(): Promise<Level[]> {
    return this.prepared.views;
  }

  protected async sumsFloats(query: Level): Promise<boolean> {
    return (
      (await this.callsOf(query))?.some(({ name, isFloat }) => isFloat && SUMS.names.test(name.toLowerCase())) ?? true
    );
  }

  protected async varies(views: Level[]): Promise<string | undefined> {
    for (const query of [this.query, ...views]) {
      // A function's body is a lambda, which cannot be described alone. Its calls show where it is used.
      const isLambda = query !== this.query && query.some(({ text }) => text === "->");
      const calls = isLambda ? [] : await this.callsOf(query);
      const phrase = calls ? (varyingCall(calls) ?? looseClause(query)) : "has parts that the server cannot describe";
      if (phrase) return phrase;
    }
    return undefined;
  }

  private callsOf(query: Level): Promise<Call[] | undefined> {
    return remember(this.calls, query, () =>
      resolvedCalls(this.server, this.request(print(query), "reference")).catch((error) =>
        error instanceof EngineOutage ? Promise.reject(error) : undefined,
      ),
    );
  }

  private readsOn(side: Side): Promise<Read[]> {
    return remember(this.reads, side, () => readsOf(this.server, this.request(print(this.query), side)));
  }

  private request(text: string, side: Side, only?: Mechanism, ignored: string[] = []): Request {
    const { parameters, sides } = this.prepared;
    const settings = { ...this.pin, ...sides.settings(side, only) };
    if (ignored.length > 0)
      settings.ignore_data_skipping_indices = [...ignored, settings.ignore_data_skipping_indices]
        .filter(Boolean)
        .join();
    return { text, parameters, settings };
  }
}
