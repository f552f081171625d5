// The commands that the user has typed after `!`, from their start to their end.
import { setTimeout as sleep } from "node:timers/promises";
import { describeJobState } from "../../../display/index.ts";
import type { Job } from "../../../protocol/index.ts";
import { drawRunningShell } from "../page/cards.ts";
import type { Item } from "../page/items.ts";
import type { SessionHandle } from "./session-handle.ts";

/** A job's output is not among the events, so it is asked for. */
const POLL_MS = 100;

interface Running {
  job: Job;
  output: string;
  isStopping: boolean;
}

export class ShellCommands {
  readonly #session: SessionHandle;
  readonly #show: (item?: Item) => void;
  readonly #running = new Set<Running>();

  /** `show` is called at every change, and with an item when a command has ended. */
  constructor(session: SessionHandle, show: (item?: Item) => void) {
    this.#session = session;
    this.#show = show;
  }

  get canStop(): boolean {
    return [...this.#running].some(({ isStopping }) => !isStopping);
  }

  /** Resolves once it has started. */
  async start(command: string): Promise<void> {
    const { job: id = "" } = await this.#session.send({ type: "shell", command });
    const job = this.#session.view.state.jobs[id];
    // It fails only once the session has closed.
    if (job) this.#follow({ job, output: "", isStopping: false }).catch(() => {});
  }

  /** Stops the latest. */
  async stop(): Promise<void> {
    const running = [...this.#running].findLast(({ isStopping }) => !isStopping);
    if (!running) return;
    running.isStopping = true;
    if (!running.job.end) await this.#session.send({ type: "input", text: `/bg cancel ${running.job.id}` });
  }

  draw(width: number, height: number): string[] {
    const room = Math.floor(height / Math.max(1, this.#running.size)) - 3;
    return [...this.#running].flatMap((running) => ["", ...drawRunningShell(running, width, room)]);
  }

  async #follow(running: Running): Promise<void> {
    const { job } = running;
    const read = async () => (await this.#session.send({ type: "output", job: job.id })).text ?? "";
    this.#running.add(running);
    try {
      for (;;) {
        await sleep(POLL_MS, undefined, { ref: false });
        if (job.end) break;
        running.output = await read();
        this.#show();
      }
      const [ok, state] = [job.end.exitCode === 0, describeJobState(job)];
      this.#show({ type: "shell", command: job.command, ok, state, output: await read() });
    } finally {
      this.#running.delete(running);
    }
  }
}
