// One shell command: its process group, and its output in bounded memory and disk.
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, mkdirSync } from "node:fs";
import type { Socket } from "node:net";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Job } from "../../protocol/index.ts";
import { tailOf } from "../../text/index.ts";
import { endGroup } from "./process-groups.ts";

export type CommandEnd = NonNullable<Job["end"]>;

export interface CommandSetup {
  command: string;
  cwd: string;
  env: NodeJS.ProcessEnv;
  logPath: string;
  onOutput?(text: string): void;
}

const KEPT_IN_MEMORY = 64 * 1024;
const KEPT_ON_DISK = 16 * 1024 * 1024;
const MAX_OUTPUT = 256 * 1024 * 1024;
/** A grandchild may hold the pipes open for ever, so they get this long after the shell exits. */
const DRAIN_MS = 100;
/** Waits for a line on descriptor 3, and gives up if Flotilla dies first. `-p` leaves BASH_ENV to the real shell. */
const HELD = ["-p", "-c", 'read -r -u 3 _ && exec bash -c "$1" 3<&-', "bash"];

export class RunningCommand {
  /** Undefined if it could not be started, in which case `ended` rejects. */
  readonly pid: number | undefined;
  readonly ended: Promise<CommandEnd>;
  /** How many characters it has written. */
  length = 0;
  readonly #setup: CommandSetup;
  readonly #child: ChildProcess;
  #tail = "";
  #logging = true;
  #stopReason?: string;
  #stopped?: Promise<void>;

  constructor(setup: CommandSetup) {
    const { command, cwd, env } = setup;
    this.#setup = setup;
    this.#child = spawn("bash", [...HELD, command], {
      cwd,
      env,
      detached: true,
      stdio: ["ignore", "pipe", "pipe", "pipe"],
    });
    this.pid = this.#child.pid;
    for (const pipe of this.#pipes()) pipe.setEncoding("utf8").on("data", (text: string) => this.#take(text));
    this.ended = this.#waitForEnd();
  }

  /** Nothing runs until this is called, so that a crash cannot leave a command that the journal does not know. */
  begin(): void {
    (this.#child.stdio[3] as Socket)
      .on("error", () => {})
      .resume()
      .end("\n");
  }

  /** As much of the output from that character on as is still in memory. */
  outputFrom(start: number): string {
    return tailOf(this.#tail, this.length - start);
  }

  /** Ends the whole group, also when only what the shell left behind is still there. */
  stop(reason: string): Promise<void> {
    this.#stopReason ??= reason;
    this.#stopped ??= this.pid === undefined ? Promise.resolve() : endGroup(this.pid);
    return this.#stopped;
  }

  #pipes(): Socket[] {
    return [this.#child.stdout, this.#child.stderr].filter(Boolean) as Socket[];
  }

  async #waitForEnd(): Promise<CommandEnd> {
    const closed = new Promise((resolve) => this.#child.once("close", resolve));
    const [exitCode, signal] = await once(this.#child, "exit");
    const reason = this.#stopReason ?? (signal ? `killed by ${signal}` : undefined);
    await Promise.race([closed, sleep(DRAIN_MS, undefined, { ref: false })]);
    for (const pipe of this.#pipes()) if (!pipe.destroyed) pipe.unref();
    return reason ? { exitCode: null, reason } : { exitCode };
  }

  #take(text: string): void {
    if (this.length < KEPT_ON_DISK) {
      this.#log(text);
      this.#setup.onOutput?.(text);
    }
    this.length += text.length;
    this.#tail = tailOf(this.#tail + text, KEPT_IN_MEMORY);
    if (this.length > MAX_OUTPUT) void this.stop("stopped after writing more than 256 MB of output");
  }

  #log(text: string): void {
    try {
      if (this.length === 0) mkdirSync(dirname(this.#setup.logPath), { recursive: true });
      if (this.#logging) appendFileSync(this.#setup.logPath, text);
    } catch {
      // The tail is still in memory, and a full disk is reported by the journal.
      this.#logging = false;
    }
  }
}
