// The session's shell commands, in the foreground and the background. Each is a job in the journal.
import { join } from "node:path";
import { type FleetState, type NewEvent, type ProcessIdentity, refusal, rootOf } from "../../protocol/index.ts";
import { formatDuration, lastStates, plainText, tailWithin } from "../../text/index.ts";
import { Timeout } from "../../util/index.ts";
import { PipelineWatch, type SandboxPolicy } from "../policy/index.ts";
import type { WrappedCommand } from "../sandbox/index.ts";
import { type CommandEnd, type CommandSetup, RunningCommand } from "./command.ts";
import { checkWorkspace } from "./paths.ts";
import { birthOf, endGroup, groupCarries, signalGroup } from "./process-groups.ts";
import type { CommandWatcher } from "./snapshots/watcher.ts";

export interface JobsSetup {
  state: FleetState;
  envFor(command: string, agent: string): NodeJS.ProcessEnv;
  /** Gives the line that runs a command in the sandbox, or throws. */
  wrap(command: string, sandboxPolicy: SandboxPolicy, agent: string): Promise<WrappedCommand>;
  watcher: CommandWatcher;
  logFolder: string;
  commit(events: NewEvent[]): void;
}

export interface JobRequest {
  agent: string;
  command: string;
  background: boolean;
  timeoutMs?: number;
  /** With one, it runs in the sandbox or not at all. The key is required, so that no caller drops it by mistake. */
  sandboxPolicy: SandboxPolicy | undefined;
  onOutput?(text: string): void;
  hook?: NonNullable<CommandSetup["streams"]> & { env: NodeJS.ProcessEnv };
}

interface StartedCommand {
  command: RunningCommand;
  /** Resolves once its end is journaled. */
  recorded: Promise<CommandEnd>;
  /** By reader: how far it has read the output. */
  cursors: Map<string | undefined, number>;
}

/** Holds the session's id in every command, and so in whatever a command leaves running. */
const MARK = "FLOTILLA_JOB_OF";

/** Of a job that ran on another machine. */
export const NO_PROCESS: ProcessIdentity = { pid: 0, birth: "" };

/** For a session whose owner has died. */
export async function endProcessesOf({ jobs, sessionId }: FleetState): Promise<void> {
  const alive = Object.values(jobs).filter(
    ({ end, process: { pid, birth } }) =>
      pid !== NO_PROCESS.pid &&
      ((!end && birth !== "" && birthOf(pid) === birth) || groupCarries(pid, MARK, sessionId)),
  );
  await Promise.all(alive.map(({ process }) => endGroup(process.pid)));
}

export class Jobs {
  readonly #setup: JobsSetup;
  readonly #commands = new Map<string, StartedCommand>();
  /** Jobs with processes still alive, which may have outlasted their shell. */
  readonly #alive = new Set<RunningCommand>();
  /** Counts the calls of `stopAll`, so that a job which was still being set up does not start after one. */
  #stopAllCount = 0;

  constructor(setup: JobsSetup) {
    this.#setup = setup;
  }

  async start(
    { agent, command: text, background, timeoutMs, sandboxPolicy, onOutput, hook }: JobRequest,
    signal?: AbortSignal,
  ): Promise<{ id: string; ended: Promise<CommandEnd> }> {
    const { state, envFor, wrap, watcher, commit } = this.#setup;
    checkWorkspace(rootOf(state, agent));
    const stopAllCount = this.#stopAllCount;
    const pipelines = new PipelineWatch(text);
    const watch = await watcher.before(agent, text);
    const wrapped = sandboxPolicy && (await wrap(pipelines.script, sandboxPolicy, agent));
    if (signal?.aborted || stopAllCount !== this.#stopAllCount) {
      wrapped?.release();
      throw refusal("The command was stopped before it began.");
    }
    const cwd = rootOf(state, agent);
    const id = `j${state.jobCount + 1}`;
    const command = new RunningCommand({
      command: wrapped?.line ?? pipelines.script,
      isWrapped: Boolean(wrapped),
      pipelines,
      cwd,
      env: { ...envFor(text, agent), ...hook?.env, [MARK]: state.sessionId },
      logPath: this.#logPath(id),
      onOutput,
      streams: hook,
    });
    if (wrapped) command.ended.then(wrapped.release, wrapped.release);
    const { pid } = command;
    if (pid === undefined) throw refusal(`bash could not be started in ${cwd}: ${await command.ended.catch(String)}`);
    this.#alive.add(command);
    const started = { agent, job: id, command: text, background, process: { pid, birth: birthOf(pid) } };
    commit([
      { type: "job_started", ...started, ...watch, ...(wrapped && { sandboxed: true }), ...(hook && { isHook: true }) },
    ]);
    watcher.watch(id);
    command.begin();
    const timer = timeoutMs
      ? new Timeout(timeoutMs, () => this.stop(id, `timed out after ${formatDuration(timeoutMs)}`)).unref()
      : undefined;
    wrapped?.attach?.({ note: (line) => command.note(line), holdTimeout: () => timer?.hold() });
    const recorded = command.ended.then(async (end) => {
      const isGone = !signalGroup(pid, 0);
      if (!background || isGone) timer?.clear();
      if (isGone) this.#alive.delete(command);
      await watcher.after(id);
      commit([{ type: "job_ended", job: id, ...end }]);
      return end;
    });
    // Nobody waits for a background job, and the session hears of a failed commit by itself.
    recorded.catch(() => {});
    this.#commands.set(id, { command, recorded, cursors: new Map() });
    return { id, ended: recorded };
  }

  /** Runs one to its end. The signal stops it. */
  async run(request: JobRequest, signal: AbortSignal): Promise<{ id: string; end: CommandEnd }> {
    const { id, ended } = await this.start(request, signal);
    const stop = () => this.stop(id, "stopped with its agent");
    signal.addEventListener("abort", stop);
    if (signal.aborted) void stop();
    return { id, end: await ended.finally(() => signal.removeEventListener("abort", stop)) };
  }

  /** The same in the foreground, with as much of the end of its output as fits the room. */
  async capture(
    request: Omit<JobRequest, "background">,
    signal: AbortSignal,
    room: number,
  ): Promise<{ end: CommandEnd; output: string }> {
    const { id, end } = await this.run({ ...request, background: false }, signal);
    return { end, output: this.read(id, undefined, room) };
  }

  async stop(id: string, reason: string): Promise<void> {
    const running = this.#commands.get(id);
    if (!running || !this.#alive.has(running.command)) return;
    await Promise.allSettled([running.command.stop(reason), running.recorded]);
    this.#alive.delete(running.command);
  }

  /** Stops it if need be, and resolves once all that it changed is journaled. */
  async forget(id: string, reason: string): Promise<void> {
    await this.stop(id, reason);
    await this.#commands.get(id)?.recorded.catch(() => {});
    this.#commands.delete(id);
  }

  isBusy(where?: "foreground"): boolean {
    return Object.values(this.#setup.state.jobs).some(({ end, background }) => !end && !(where && background));
  }

  async stopAll(reason: string): Promise<void> {
    this.#stopAllCount++;
    await Promise.all([...this.#alive].map((command) => command.stop(reason)));
    await Promise.allSettled([...this.#commands.values()].map(({ recorded }) => recorded));
    this.#alive.clear();
  }

  /** The output that this reader has not had yet, or with none all of it: its end, if it is longer than `room`. */
  read(id: string, reader: string | undefined, room: number): string {
    const output = this.peek(id, room, reader);
    const command = this.#commands.get(id)?.command;
    // An agent's foreground command is read once, at its end.
    if (command && !this.#setup.state.jobs[id]?.background && !this.#alive.has(command)) this.#commands.delete(id);
    return output;
  }

  /** The same, but the output can still be read afterwards. */
  peek(id: string, room: number, reader?: string): string {
    const started = this.#commands.get(id);
    if (!started) return `[Its output, if it had any, is in ${this.#logPath(id)}]`;
    const { command, cursors } = started;
    const start = cursors.get(reader) ?? 0;
    if (reader) cursors.set(reader, command.length);
    const tail = tailWithin(command.outputFrom(start), room);
    const notice = `[Cut: only the end is shown. The output, up to 16 MB, is in ${this.#logPath(id)}]\n`;
    return (tail.length < command.length - start ? notice : "") + plainText(lastStates(tail)).trimEnd();
  }

  /** Ends what the session's last owner left running. */
  async endOrphans(): Promise<void> {
    const { state } = this.#setup;
    await endProcessesOf(state);
    const orphans = Object.values(state.jobs).filter(({ end }) => !end);
    if (orphans.length === 0) return;
    await this.#setup.watcher.recover(orphans);
    const reason = "interrupted when Flotilla ended; outcome unknown";
    this.#setup.commit(orphans.map(({ id }) => ({ type: "job_ended", job: id, exitCode: null, reason })));
  }

  #logPath(id: string): string {
    return join(this.#setup.logFolder, `${id}.log`);
  }
}
