import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { messageOf } from "../../core/errors.js";
import { Inconclusive } from "../../core/verdict.js";
import { EngineOutage } from "../engine.js";

const SCRIPT = fileURLToPath(new URL("bridge.py", import.meta.url));
const HEADER_BYTES = 5;
const OVER_MEMORY = 3;

let kept: Bridge | undefined;

/** The user's Python, running `bridge.py`. */
export class Bridge {
  version = "";
  private readonly child: ChildProcessWithoutNullStreams;
  private readonly ended: Promise<unknown>;
  private readonly output: AsyncIterator<Buffer>;
  private unread: Buffer = Buffer.alloc(0);
  private complaint = "";

  private constructor(private readonly python: string) {
    this.child = spawn(python, [SCRIPT]);
    this.child.stdin.on("error", () => {});
    this.child.stderr.on("data", (text: Buffer) => {
      this.complaint = String(text).trim().split("\n").at(-1) ?? "";
    });
    this.ended = once(this.child, "close").catch((error) => {
      this.complaint = messageOf(error);
    });
    this.output = this.child.stdout[Symbol.asyncIterator]();
  }

  /** Importing PyArrow takes longer than a small rerun, so the process is kept for the next. */
  static async to(python: string): Promise<Bridge> {
    if (kept?.python === python && !kept.child.killed && (kept.child.exitCode ?? kept.child.signalCode) === null)
      return kept;
    kept?.child.kill("SIGKILL");
    kept = undefined;
    const bridge = new Bridge(python);
    bridge.version = (await bridge.receive<{ version: string }>(() => {})).version;
    kept = bridge;
    return bridge;
  }

  ask<Answer>(request: object, consume: (arrow: Buffer) => void): Promise<Answer> {
    this.child.stdin.write(`${JSON.stringify(request)}\n`);
    return this.receive(consume);
  }

  private async receive<Answer>(consume: (arrow: Buffer) => void): Promise<Answer> {
    try {
      for (;;) {
        const header = await this.take(HEADER_BYTES);
        const payload = await this.take(header.readUInt32LE(1));
        if (header.toString("latin1", 0, 1) === "J") return JSON.parse(String(payload));
        consume(payload);
      }
    } catch (error) {
      this.child.kill("SIGKILL");
      throw error;
    }
  }

  private async take(length: number): Promise<Buffer> {
    const chunks = [this.unread];
    for (let size = this.unread.length; size < length; ) {
      const { done, value } = await this.output.next();
      if (done) throw await this.failure();
      chunks.push(value);
      size += value.length;
    }
    const all = chunks.length === 1 ? this.unread : Buffer.concat(chunks);
    this.unread = all.subarray(length);
    return all.subarray(0, length);
  }

  private async failure(): Promise<Inconclusive> {
    await this.ended;
    if (this.child.exitCode === OVER_MEMORY)
      return new Inconclusive("over_budget", "The read needs more than budget.memory.");
    const message = `${this.python}: ${this.complaint || `it ended with ${this.child.signalCode ?? this.child.exitCode}`}`;
    return new EngineOutage(this.version ? "interrupted" : "unreachable", message);
  }
}
