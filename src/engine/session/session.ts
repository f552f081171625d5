// An open session, as its surfaces see it: commands in, events out.

import { setMaxListeners } from "node:events";
import {
  type Command,
  type Connection,
  describeJobState,
  findAgent,
  mainOf,
  misuse,
  parseSlash,
  type Reply,
  refusal,
  type Update,
  type WatchOptions,
} from "../../protocol/index.ts";
import { delegate, Fleet, interruptMain, retryMain, steerAgent, tellMain } from "../fleet/index.ts";
import { checkDelegation } from "./delegation.ts";
import { checkFits } from "./fit.ts";
import { Overseer } from "./overview.ts";
import type { Rig } from "./rig.ts";
import { runSlash } from "./slash/index.ts";

const JOB_OUTPUT_SHOWN = 50_000;
const ONLY_LOOKS: readonly Command["type"][] = ["output", "files"];

export class Session implements Connection {
  readonly closed: Promise<unknown>;
  readonly #rig: Rig;
  readonly #fleet: Fleet;
  readonly #overseer: Overseer;
  readonly #warnings: readonly string[];
  readonly #open = new AbortController();

  constructor(rig: Rig, warnings: readonly string[], afterClosing?: () => void) {
    const fail = (error: unknown) => this.#open.abort(error);
    this.#rig = rig;
    this.#fleet = new Fleet(rig, fail);
    this.#warnings = warnings;
    this.#overseer = new Overseer(rig);
    rig.ledger.onEvent = (event) => {
      this.#fleet.notice(event);
      this.#overseer.notice(event);
    };
    rig.ledger.onFault = fail;
    setMaxListeners(0, this.#open.signal);
    this.closed = new Promise((resolve) =>
      this.#open.signal.addEventListener("abort", () => resolve(this.#shutDown().finally(afterClosing))),
    );
  }

  /** Interrupted work goes on after the first command that acts, so that a `/halt` or a pause can come before it. */
  async request(command: Command): Promise<Reply> {
    this.#open.signal.throwIfAborted();
    try {
      const reply = await this.#handle(command);
      if (!ONLY_LOOKS.includes(command.type) && !reply.switchTo && !reply.quit) this.#fleet.start();
      return reply;
    } finally {
      this.#rig.ledger.broadcast.flush();
    }
  }

  watch(listener: (update: Update) => void, { attended, transcripts }: WatchOptions): () => void {
    const { ledger } = this.#rig;
    const stop = ledger.broadcast.listen(listener);
    let attendants = Number(attended);
    this.#rig.attendants += attendants;
    const view = transcripts
      ? { ...ledger.replay(), overview: this.#overseer.current() }
      : { state: structuredClone(ledger.state), transcripts: {} };
    listener({ type: "snapshot", ...view, warnings: [...this.#warnings] });
    return () => {
      stop();
      this.#rig.attendants -= attendants;
      attendants = 0;
      ledger.recheck();
    };
  }

  /** Ends the shell jobs and gives up the journal. Unfinished work goes on when the session is next opened. */
  async close(): Promise<void> {
    this.#open.abort(refusal("The session is closed."));
    await this.closed;
  }

  async #shutDown(): Promise<unknown> {
    const { reason } = this.#open.signal;
    await Promise.allSettled([
      this.#rig.jobs.stopAll("ended with the session"),
      this.#fleet.close(),
      this.#rig.web.close(),
    ]);
    this.#rig.ledger.close(reason);
    return reason;
  }

  async #handle(command: Command): Promise<Reply> {
    const fleet = this.#fleet;
    const { ledger } = this.#rig;
    switch (command.type) {
      case "input": {
        const slash = parseSlash(command.text);
        return slash
          ? runSlash({ rig: this.#rig, fleet }, slash)
          : this.#handle({ type: "message", text: command.text });
      }
      case "message":
        this.#rig.setup.kinds.refresh();
        checkFits(command.text, this.#rig.kitFor(mainOf(ledger.state)));
        tellMain(fleet, command.text);
        return {};
      case "continue":
        if (command.retry) retryMain(fleet);
        return {};
      case "interrupt":
        interruptMain(fleet);
        return {};
      case "delegate":
        return { started: delegate(fleet, checkDelegation(command.delegation), "program") };
      case "steer": {
        const agent = findAgent(ledger.state, command.agent);
        checkFits(command.text, this.#rig.kitFor(agent));
        return { text: steerAgent(fleet, agent, command.text) };
      }
      case "answer":
        if (!ledger.state.questions[command.question])
          throw refusal("That question has closed: it was answered elsewhere, timed out, or its agent ended.");
        if (!command.text.trim()) throw misuse("The answer is empty.");
        ledger.commit([{ type: "question_closed", question: command.question, answer: command.text }]);
        return {};
      case "settle":
        return this.#settle(command.job);
      case "output":
        return { text: this.#outputOf(command.job) };
      case "files":
        return { files: await this.#rig.listFiles(this.#open.signal) };
    }
  }

  async #settle(jobId?: string): Promise<Reply> {
    const { ledger } = this.#rig;
    const job = ledger.state.jobs[jobId ?? ""];
    const isSettled = () => this.#fleet.isQuiet && (!job || job.end !== undefined);
    this.#fleet.start();
    do {
      await ledger.until(isSettled, this.#open.signal);
      // An agent whose wait has just ended looks stuck until it has had its turn.
      await new Promise(setImmediate);
    } while (!isSettled());
    return job ? { text: `${this.#outputOf(job.id)}\n[${job.id}: ${describeJobState(job)}]`.trimStart() } : {};
  }

  #outputOf(job: string): string {
    return this.#rig.jobs.read(job, "user", JOB_OUTPUT_SHOWN);
  }
}
