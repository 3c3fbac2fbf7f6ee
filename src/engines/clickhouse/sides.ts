import type { Budget } from "../../core/source.js";
import { Inconclusive } from "../../core/verdict.js";
import type { Side } from "../engine.js";
import type { Server } from "./server.js";
import {
  ALIASES,
  ANSWER_SETTINGS,
  isRestored,
  MECHANISMS,
  type Mechanism,
  type Settings,
  SWITCHES,
} from "./switches.js";

const OVERFLOWS = ["read", "result", "timeout", "group_by", "sort", "set", "join", "distinct", "transfer"];

/** Both sides give whole, fresh results with every digit, from the same replicas. */
const COMMON: Settings = {
  ...Object.fromEntries(OVERFLOWS.map((name) => [`${name}_overflow_mode`, "throw"])),
  ...Object.fromEntries(
    ["64bit_integers", "decimals", "denormals"].map((name) => [`output_format_json_quote_${name}`, "1"]),
  ),
  output_format_json_validate_utf8: "0",
  use_query_cache: "0",
  enable_positional_arguments: "1",
  load_balancing: "in_order",
  skip_unavailable_shards: "0",
  allow_experimental_parallel_reading_from_replicas: "0",
  cancel_http_readonly_queries_on_client_close: "1",
};

/** The settings of each side, as far as this server knows them: it fails a query that names any other. */
export class Sides {
  private constructor(
    private readonly server: Server,
    private readonly known: Map<string, string>,
    private readonly base: Settings,
    readonly restored: Settings,
    /** The names of the given settings that neither side gets. */
    readonly dropped: string[],
  ) {}

  static async of(server: Server, budget: Budget, given: Settings): Promise<Sides> {
    const restored = Object.fromEntries(
      Object.entries(given).flatMap(([name, value]) => (isRestored(name) ? [[ALIASES.get(name) ?? name, value]] : [])),
    );
    const limits = {
      max_memory_usage: budget.memoryBytes,
      max_threads: budget.threads,
      max_bytes_to_read: Math.round(budget.bytes),
      max_result_rows: budget.rows,
    };
    const base = {
      ...COMMON,
      ...Object.fromEntries(Object.entries(limits).map(([name, limit]) => [name, String(limit)])),
    };
    const rows = await server.rows<[string, string]>({
      text: "SELECT name, value FROM system.settings WHERE has({names:Array(String)}, name) UNION ALL SELECT 'version', version()",
      parameters: { names: [...Object.keys({ ...base, ...restored }), ...SWITCHES, "readonly"] },
    });
    const known = new Map(rows);
    if (known.get("readonly") === "1") {
      throw new Inconclusive(
        "reference_pruned",
        "The source's user has readonly = 1, so pruning cannot be turned off. Give it readonly = 2.",
      );
    }
    const dropped = Object.keys(given).filter((name) => !isRestored(name) || !known.has(ALIASES.get(name) ?? name));
    const guarded = known.get("readonly") === "0" ? { ...base, readonly: "1" } : base;
    return new Sides(server, known, guarded, restored, dropped);
  }

  get version(): string {
    return this.known.get("version") ?? "";
  }

  get off(): Settings {
    return this.offBut();
  }

  /** The mechanisms that this version has no switch for. */
  get alwaysOn(): Mechanism[] {
    return (["skip index", "primary key", "partition key"] as const).filter(
      (name) => !this.known.has(MECHANISMS[name][0] ?? ""),
    );
  }

  /** With `only`, the reference is given that one mechanism back, steered as on the pruned side. */
  settings(side: Side, only?: Mechanism): Settings {
    const restored = Object.entries(this.restored).filter(
      ([name]) => side === "pruned" || only || ANSWER_SETTINGS.has(name),
    );
    const base = [...restored, ...Object.entries(this.base)].filter(([name]) => this.known.has(name));
    const max_execution_time = String(this.server.deadline.millisecondsLeft / 1000);
    return { ...Object.fromEntries(base), ...(side === "reference" && this.offBut(only)), max_execution_time };
  }

  private offBut(only?: Mechanism): Settings {
    const isOff = (name: string): boolean => this.known.has(name) && !(only && MECHANISMS[only].includes(name));
    return Object.fromEntries(SWITCHES.filter(isOff).map((name) => [name, "0"]));
  }
}
