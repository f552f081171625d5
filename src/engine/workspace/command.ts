// One shell command: its process group, and its output in bounded memory and disk.
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, constants, mkdirSync, openSync } from "node:fs";
import { Socket } from "node:net";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Job } from "../../protocol/index.ts";
import { tailOf } from "../../text/index.ts";
import { type PipelineWatch, REPORT_DESCRIPTOR } from "../policy/index.ts";
import { UNATTENDED } from "./command-env.ts";
import { endGroup } from "./process-groups.ts";

export type CommandEnd = NonNullable<Job["end"]>;

export interface CommandSetup {
  command: string;
  /** It is one call of the sandbox, which starts a shell of its own. */
  isWrapped?: boolean;
  cwd: string;
  env: NodeJS.ProcessEnv;
  pipelines: PipelineWatch;
  logPath: string;
  onOutput?(text: string): void;
  /** For a hook, which reads its input, and whose errors are no part of its output. */
  streams?: { input: string; onError(text: string): void };
}

const KEPT_IN_MEMORY = 64 * 1024;
const KEPT_ON_DISK = 16 * 1024 * 1024;
const MAX_OUTPUT = 256 * 1024 * 1024;
/** A grandchild may hold the pipes open for ever, so they get this long after the shell exits. */
const DRAIN_MS = 100;
const LONGEST_REPORT = 4096;

/**
 * Node gives a child sockets, and Linux cannot open /dev/stderr if that is one. So the shell makes a real pipe, which
 * Flotilla opens through /proc.
 */
const PIPE_DESCRIPTOR = 4;
const MAKE_PIPE = process.platform === "linux" ? `exec ${PIPE_DESCRIPTOR}> >(:); wait $! 2>/dev/null` : ":";

/** Waits for a line on descriptor 3, and gives up if Flotilla dies first. */
const launcherScript = ({ isWrapped, pipelines }: CommandSetup): string => `${MAKE_PIPE}
echo >&3; read -r -u 3 || exit
[ "$REPLY" = pipe ] && exec >&${PIPE_DESCRIPTOR} 2>&1
exec ${pipelines.isWatching ? `${REPORT_DESCRIPTOR}>&3` : ""} 3<&- ${PIPE_DESCRIPTOR}>&-
${isWrapped ? 'eval "exec $1"' : 'exec bash -c "$1"'}`;

export class RunningCommand {
  /** Undefined if it could not be started, in which case `ended` rejects. */
  readonly pid: number | undefined;
  readonly ended: Promise<CommandEnd>;
  /** How many characters it has written. */
  length = 0;
  readonly #setup: CommandSetup;
  readonly #child: ChildProcess;
  /** Each with the promise of its closing. */
  readonly #pipes = new Map<Socket, Promise<unknown>>();
  #tail = "";
  #logging = true;
  #stopReason?: string;
  #stopped?: Promise<void>;

  constructor(setup: CommandSetup) {
    const { command, cwd, env, streams } = setup;
    this.#setup = setup;
    // `-p` leaves BASH_ENV to the real shell.
    this.#child = spawn("bash", ["-p", "-c", launcherScript(setup), "bash", command], {
      cwd,
      env: { ...env, ...UNATTENDED },
      detached: true,
      stdio: [streams ? "pipe" : "ignore", "pipe", "pipe", "pipe"],
    });
    this.pid = this.#child.pid;
    const { stdin, stdout, stderr } = this.#child;
    stdin?.on("error", () => {}).end(streams?.input);
    if (stdout) this.#readOutput(stdout as Socket);
    if (stderr) this.#readOutput(stderr as Socket, streams?.onError);
    this.ended = this.#waitForEnd();
  }

  /** Nothing runs until this is called, so that a crash cannot leave a command that the journal does not know. */
  begin(): void {
    const control = this.#child.stdio[3] as Socket;
    let unfinished = "";
    this.#watch(control);
    control.once("data", () => control.write(!this.#setup.streams && this.#openPipe() ? "pipe\n" : "\n"));
    control.on("data", (text: string) => {
      const lines = (unfinished + text).split("\n");
      unfinished = lines.pop()?.slice(0, LONGEST_REPORT) ?? "";
      for (const line of lines) this.#setup.pipelines.takeReport(line);
    });
  }

  /** Adds a line of Flotilla's own to the output. */
  note(text: string): void {
    this.#take(`${/[^\n]$/.test(this.#tail.slice(-1)) ? "\n" : ""}[${text}]\n`);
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

  #openPipe(): boolean {
    try {
      const fd = openSync(`/proc/${this.pid}/fd/${PIPE_DESCRIPTOR}`, constants.O_RDONLY | constants.O_NONBLOCK);
      this.#readOutput(new Socket({ fd, writable: false }));
      return true;
    } catch {
      return false;
    }
  }

  #readOutput(pipe: Socket, take = (text: string) => this.#take(text)): void {
    this.#watch(pipe);
    pipe.on("data", take);
  }

  #watch(pipe: Socket): void {
    const closed = new Promise((resolve) => pipe.once("close", resolve));
    this.#pipes.set(pipe, closed);
    pipe.setEncoding("utf8").on("error", () => {});
  }

  async #waitForEnd(): Promise<CommandEnd> {
    const [exitCode, signal] = await once(this.#child, "exit");
    const reason = this.#stopReason ?? (signal ? `killed by ${signal}` : undefined);
    await Promise.race([Promise.all(this.#pipes.values()), sleep(DRAIN_MS, undefined, { ref: false })]);
    for (const pipe of this.#pipes.keys()) if (!pipe.destroyed) pipe.unref();
    const failedParts = this.#setup.pipelines.failedParts(exitCode);
    return { ...(reason ? { exitCode: null, reason } : { exitCode }), ...(failedParts.length > 0 && { failedParts }) };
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
