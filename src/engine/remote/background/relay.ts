// The run of a stand-in: it keeps its session going, and passes messages, questions and the result across.
// Like the agent loop it keeps nothing that the two journals do not, so recovery is running it again.

import { setTimeout as sleep } from "node:timers/promises";
import {
  type Agent,
  agentOf,
  type Ending,
  type FleetState,
  finalTurnOf,
  type InboxMessage,
  isInterrupted,
  liveAgents,
  mainOf,
  refusal,
  runOf,
} from "../../../protocol/index.ts";
import { shortId } from "../../../text/index.ts";
import { messageOf } from "../../../util/index.ts";
import { type Host, noteTo } from "../../loop/index.ts";
import { isStuck } from "../../policy/index.ts";
import type { Rig } from "../../session/index.ts";
import { type ChildConnection, ChildSession } from "./child.ts";
import { hasNewTerms, passQuestions, passTerms } from "./passing.ts";
import { endingOf, reportFacts } from "./report.ts";

/** With no step in between. */
const MOST_LAUNCHES = 3;
const REPORT_MS = 250;
const GOODBYE_MS = 5000;

type Written = Extract<InboxMessage, { text: string }>;

export class Relay {
  readonly #rig: Rig;
  readonly #host: Host;
  readonly #agent: Agent;
  readonly #child: ChildSession;
  #launches = { count: 0, steps: -1 };

  constructor(rig: Rig, host: Host) {
    this.#rig = rig;
    this.#host = host;
    this.#agent = agentOf(rig.ledger.state, host.id);
    this.#child = new ChildSession(rig, this.#agent);
  }

  /** Returns how the run ends. */
  async run(): Promise<Ending> {
    const [task] = this.#mail;
    if (!this.#child.exists && !task) throw refusal("its session has been deleted");
    if (!this.#child.exists && task) this.#child.create(task);
    for (;;) {
      this.#host.signal.throwIfAborted();
      const line = await this.#join();
      const ending = line ? await this.#follow(line) : (this.#endingWhileClosed() ?? (await this.#start()));
      if (ending) return ending;
    }
  }

  get #mail(): Written[] {
    return this.#agent.inbox.filter((letter) => "text" in letter);
  }

  #join(): Promise<ChildConnection | undefined> {
    return this.#child.join(() => this.#rig.ledger.recheck());
  }

  #report(child: FleetState): void {
    this.#host.commit(reportFacts(this.#agent, child));
  }

  #take(letters: readonly Written[]): void {
    const blocks = letters.map(({ id, kind, text }) => ({ kind, text, letter: id }));
    if (blocks.length > 0) this.#host.commit([{ type: "message_added", agent: this.#agent.id, blocks }]);
  }

  #endingWhileClosed(): Ending | undefined {
    const child = this.#child.read();
    this.#report(child);
    if (mainOf(child).runs.length > 0)
      this.#take(this.#mail.slice(0, this.#mail.findLastIndex(({ id }) => child.received.includes(id)) + 1));
    if (this.#mail.length > 0) return undefined;
    const turn = finalTurnOf(child);
    if (turn) return endingOf(turn, this.#rig.limits().budget);
    const { ref, id } = this.#agent;
    if (this.#child.wasInPane)
      return {
        status: "stopped",
        reason: `its pane was closed before it had finished; /agents resume ${ref} goes on`,
        result: null,
      };
    const live = liveAgents(child);
    if (live.length === 0 || !live.every((agent) => isStuck(child, agent))) return undefined;
    return {
      status: "incomplete",
      reason: `its agents were left paused; flotilla attach ${shortId(id)} shows them`,
      result: null,
    };
  }

  async #start(): Promise<Ending | undefined> {
    const { steps, session, parent } = runOf(this.#agent);
    this.#launches = { count: steps === this.#launches.steps ? this.#launches.count + 1 : 1, steps };
    if (this.#launches.count > MOST_LAUNCHES) throw refusal(`its process died ${MOST_LAUNCHES} times in a row`);
    if (session?.pane && this.#mail.length > 0) {
      try {
        return void (await this.#child.openPane());
      } catch (error) {
        const text = `${this.#agent.ref} runs detached, and not in a pane: ${messageOf(error)}.`;
        this.#rig.ledger.publish({ type: "warning", text });
        this.#host.commit(parent ? [noteTo(parent, text)] : []);
      }
    }
    const line = await this.#child.launch(async () => {
      const joined = await this.#join();
      if (joined) await this.#passOn(joined).catch(() => {});
      return joined;
    });
    return line && this.#follow(line);
  }

  /** Undefined if the session's process has ended. */
  async #follow(line: ChildConnection): Promise<Ending | undefined> {
    const { connection, view } = line;
    const gone = new AbortController();
    const signal = AbortSignal.any([this.#host.signal, gone.signal]);
    void connection.closed.then(() => gone.abort());
    signal.addEventListener("abort", () => connection.close());
    const until = (condition: () => boolean) => this.#rig.ledger.until(condition, signal);
    const chores = [
      () => passQuestions(this.#rig, this.#host, line, signal),
      async () => {
        for (;;)
          await until(() => this.#mail.length > 0 || hasNewTerms(this.#rig, this.#agent, line)).then(() =>
            this.#passOn(line),
          );
      },
      async () => {
        for (let seq = 0; await until(() => view.state.seq > seq); seq = view.state.seq, this.#report(view.state))
          await sleep(REPORT_MS, undefined, { signal });
      },
    ];
    try {
      signal.throwIfAborted();
      await this.#passOn(line);
      return await Promise.race([this.#settle(line, until), ...chores.map((chore) => chore().then(() => undefined))]);
    } catch (error) {
      // A session that closes refuses its last requests a moment before it hangs up.
      await sleep(GOODBYE_MS, undefined, { signal }).catch(() => {});
      if (!gone.signal.aborted || this.#host.signal.aborted) throw error;
      return undefined;
    } finally {
      gone.abort();
      await connection.close();
    }
  }

  async #settle(
    { connection, view }: ChildConnection,
    until: (condition: () => boolean) => Promise<boolean>,
  ): Promise<Ending> {
    for (;;) {
      const received = view.state.received.at(-1);
      await connection.request({ type: "settle" });
      const { seq } = view.state;
      const turn = this.#mail.length === 0 && received === view.state.received.at(-1) && finalTurnOf(view.state);
      if (turn && !isInterrupted(turn)) {
        this.#report(view.state);
        return endingOf(turn, this.#rig.limits().budget);
      }
      if (received === view.state.received.at(-1)) await until(() => view.state.seq > seq);
    }
  }

  /** The terms first, and the letters as one message, so that no request goes out without some of them. */
  async #passOn(line: ChildConnection): Promise<void> {
    const letters = this.#mail;
    await passTerms(this.#rig, this.#host, line);
    const fresh = letters.slice(letters.findLastIndex(({ id }) => line.view.state.received.includes(id)) + 1);
    const text = fresh.map((letter) => letter.text).join("\n\n");
    if (text) await line.connection.request({ type: "message", text, key: fresh.at(-1)?.id });
    this.#take(letters);
  }
}
