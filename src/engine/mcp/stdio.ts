// A server as a child process. The SDK's own transport ends only the child, and `npx` leaves the server as a grandchild.
import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import {
  deserializeMessage,
  type JSONRPCMessage,
  serializeMessage,
  type Transport,
} from "@modelcontextprotocol/client";
import { oneLine, tailOf } from "../../text/index.ts";
import { attempt, systemCodeOf } from "../../util/index.ts";
import type { McpServer } from "../settings/index.ts";
import { endGroup } from "../workspace/index.ts";
import type { OutputLimiter } from "./output-limiter.ts";

const STDERR_KEPT = 300;
/** How long a server gets to exit after its stdin closes, and its pipes to drain after it exits. */
const EXIT_GRACE_MS = 200;
const EXIT_WAIT_MS = 1000;
const NEWLINE = 10;
const INTERNAL_ERROR = -32603;

export interface ProcessOptions {
  cwd: string;
  env: NodeJS.ProcessEnv;
  limiter: OutputLimiter;
  onExit(cause: string): void;
}

export class ProcessTransport implements Transport {
  onclose?: Transport["onclose"];
  onerror?: Transport["onerror"];
  onmessage?: Transport["onmessage"];
  readonly #server: Extract<McpServer, { type: "stdio" }>;
  readonly #setup: ProcessOptions;
  #child?: ChildProcessWithoutNullStreams;
  #pipesClosed?: Promise<unknown>;
  #closed?: Promise<void>;
  #line: Buffer[] = [];
  #lineBytes = 0;
  #stderr = "";

  constructor(server: Extract<McpServer, { type: "stdio" }>, setup: ProcessOptions) {
    this.#server = server;
    this.#setup = setup;
  }

  async start(): Promise<void> {
    const { command, args, env } = this.#server;
    const { limiter } = this.#setup;
    // An exit that was asked for is no failure.
    const onExit = (cause: string) => this.#closed || this.#setup.onExit(cause);
    const cwd = resolve(this.#setup.cwd, this.#server.cwd ?? ".");
    // Spawning there would fail as if the command were missing.
    if (!existsSync(cwd)) throw new Error(`its cwd ${cwd} does not exist`);
    const child = spawn(command, args, { cwd, env: { ...this.#setup.env, ...env }, detached: true });
    this.#child = child;
    this.#pipesClosed = new Promise((resolve) => child.once("close", resolve));
    // A broken pipe is reported by the exit that follows it.
    child.stdin.on("error", () => {});
    child.stdout.on("data", (chunk: Buffer) => this.#readChunk(chunk) || child.stdout.destroy());
    child.stderr.setEncoding("utf8").on("data", (text: string) => {
      this.#stderr = tailOf(this.#stderr + text, STDERR_KEPT);
      if (!limiter.bytes(text.length)) child.stderr.destroy();
    });
    child.once("exit", async (code, signal) => {
      await this.#waitForPipes();
      const said = oneLine(this.#stderr, STDERR_KEPT);
      onExit(`it ${signal ? `was killed by ${signal}` : `exited with code ${code}`}${said && `, after "${said}"`}`);
    });
    child.stdout.once("end", async () => {
      // An exit usually follows, and says more.
      await sleep(EXIT_WAIT_MS, undefined, { ref: false });
      if (child.exitCode === null && child.signalCode === null) onExit("it closed its output");
    });
    await once(child, "spawn").catch((error: unknown) => {
      const code = systemCodeOf(error);
      throw new Error(
        `its command ${oneLine(command, 100)} ${code === "ENOENT" ? "was not found" : `cannot run (${code})`}`,
      );
    });
  }

  async send(message: JSONRPCMessage): Promise<void> {
    this.#child?.stdin.write(serializeMessage(message));
  }

  close(): Promise<void> {
    this.#closed ??= this.#end();
    return this.#closed;
  }

  async #end(): Promise<void> {
    const child = this.#child;
    if (child?.pid !== undefined) {
      child.stdin.end();
      await this.#waitForPipes();
      await endGroup(child.pid);
      for (const pipe of child.stdio) pipe?.destroy();
    }
    this.onclose?.();
  }

  #waitForPipes(): Promise<unknown> {
    return Promise.race([this.#pipesClosed, sleep(EXIT_GRACE_MS)]);
  }

  /** False once the server has exceeded its output limits. */
  #readChunk(chunk: Buffer): boolean {
    const { limiter } = this.#setup;
    for (let start = 0; start < chunk.length; ) {
      const end = chunk.indexOf(NEWLINE, start) + 1;
      const part = chunk.subarray(start, end || undefined);
      start += part.length;
      this.#line.push(part);
      this.#lineBytes += part.length;
      if (!limiter.bytes(part.length, this.#lineBytes)) return false;
      if (end === 0) break;
      const message = messageIn(Buffer.concat(this.#line).toString().trim());
      [this.#line, this.#lineBytes] = [[], 0];
      if (!limiter.message()) return false;
      if (message) this.onmessage?.(message);
    }
    return true;
  }
}

/** Many servers print a banner or a log among their messages, not always with a newline after it. */
function messageIn(line: string): JSONRPCMessage | undefined {
  const start = line.indexOf('{"');
  const text = line.startsWith("{") || start < 0 ? line : line.slice(start);
  if (!text.startsWith("{")) return undefined;
  return attempt(() => deserializeMessage(text)) ?? attempt(() => repaired(text));
}

/** Repairs a malformed response, or turns it into an error: a dropped one would leave its call waiting for minutes. */
function repaired(text: string): JSONRPCMessage | undefined {
  const { jsonrpc, id, method, result, error } = JSON.parse(text) as Record<string, unknown>;
  if (jsonrpc !== "2.0" || method !== undefined || typeof id !== "number") return undefined;
  const message = `its answer is not valid: ${oneLine(text, 300)}`;
  const answer = error ? { error } : { result };
  return (
    attempt(() => deserializeMessage(JSON.stringify({ jsonrpc, id, ...answer }))) ?? {
      jsonrpc,
      id,
      error: { code: INTERNAL_ERROR, message },
    }
  );
}
