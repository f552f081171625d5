// The run of a proxy: it keeps its session going, and passes messages, questions and the result across.
// Like the agent loop it keeps nothing that the two journals do not, so recovery is running it again.

import { setTimeout as sleep } from "node:timers/promises";
import {
  type Agent,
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
import { limitsIn, type SessionServices } from "../../fleet/index.ts";
import { noteTo } from "../../journal/index.ts";
import type { RunContext } from "../../loop/index.ts";
import { isStuck } from "../../policy/index.ts";
import { type ChildConnection, ChildSession } from "./child.ts";
import { hasNewTerms, passQuestions, passTerms } from "./passing.ts";
import { endingOf, reportEvents } from "./report.ts";

/** With no step in between. */
const MAX_LAUNCHES = 3;
const REPORT_MS = 250;
const GOODBYE_MS = 5000;

type TextMessage = Extract<InboxMessage, { text: string }>;

export class Relay {
  readonly #services: SessionServices;
  readonly #run: RunContext;
  readonly #agent: Agent;
  readonly #child: ChildSession;
  #launches = { count: 0, steps: -1 };

  constructor(services: SessionServices, run: RunContext) {
    this.#services = services;
    this.#run = run;
    this.#agent = run.agent;
    this.#child = new ChildSession(services, this.#agent);
  }

  /** Returns how the run ends. */
  async follow(): Promise<Ending> {
    const [task] = this.#messages;
    if (!this.#child.exists && !task) throw refusal("its session has been deleted");
    if (!this.#child.exists && task) this.#child.create(task);
    for (;;) {
      this.#run.signal.throwIfAborted();
      const link = await this.#join();
      const ending = link ? await this.#followOpen(link) : (this.#endingWhileClosed() ?? (await this.#start()));
      if (ending) return ending;
    }
  }

  get #messages(): TextMessage[] {
    return this.#agent.inbox.filter((message) => "text" in message);
  }

  #join(): Promise<ChildConnection | undefined> {
    return this.#child.join(() => this.#services.ledger.waiters.recheck());
  }

  #report(child: FleetState): void {
    this.#run.commit(reportEvents(this.#agent, child));
  }

  #take(messages: readonly TextMessage[]): void {
    const blocks = messages.map(({ id, kind, text }) => ({ kind, text, letter: id }));
    if (blocks.length > 0) this.#run.commit([{ type: "message_added", agent: this.#agent.id, blocks }]);
  }

  #endingWhileClosed(): Ending | undefined {
    const child = this.#child.read();
    this.#report(child);
    if (mainOf(child).runs.length > 0)
      this.#take(this.#messages.slice(0, this.#messages.findLastIndex(({ id }) => child.received.includes(id)) + 1));
    if (this.#messages.length > 0) return undefined;
    const turn = finalTurnOf(child);
    if (turn) return endingOf(turn, limitsIn(this.#services).budget);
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
    if (this.#launches.count > MAX_LAUNCHES) throw refusal(`its process died ${MAX_LAUNCHES} times in a row`);
    if (session?.pane && this.#messages.length > 0) {
      try {
        return void (await this.#child.openPane());
      } catch (error) {
        const text = `${this.#agent.ref} runs detached, and not in a pane: ${messageOf(error)}.`;
        this.#services.ledger.publish({ type: "warning", text });
        this.#run.commit(parent ? [noteTo(parent, text)] : []);
      }
    }
    const link = await this.#child.launch(async () => {
      const joined = await this.#join();
      if (joined) await this.#passOn(joined).catch(() => {});
      return joined;
    });
    return link && this.#followOpen(link);
  }

  /** Undefined if the session's process has ended. */
  async #followOpen(link: ChildConnection): Promise<Ending | undefined> {
    const { connection, view } = link;
    const gone = new AbortController();
    const signal = AbortSignal.any([this.#run.signal, gone.signal]);
    void connection.closed.then(() => gone.abort());
    signal.addEventListener("abort", () => connection.close());
    const until = (condition: () => boolean) => this.#services.ledger.waiters.until(condition, signal);
    const chores = [
      () => passQuestions(this.#services, this.#run, link, signal),
      async () => {
        for (;;)
          await until(() => this.#messages.length > 0 || hasNewTerms(this.#services, this.#agent, link)).then(() =>
            this.#passOn(link),
          );
      },
      async () => {
        for (let seq = 0; await until(() => view.state.seq > seq); seq = view.state.seq, this.#report(view.state))
          await sleep(REPORT_MS, undefined, { signal });
      },
    ];
    try {
      signal.throwIfAborted();
      await this.#passOn(link);
      return await Promise.race([this.#settle(link, until), ...chores.map((chore) => chore().then(() => undefined))]);
    } catch (error) {
      // A session that closes refuses its last requests a moment before it hangs up.
      await sleep(GOODBYE_MS, undefined, { signal }).catch(() => {});
      if (!gone.signal.aborted || this.#run.signal.aborted) throw error;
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
      const turn = this.#messages.length === 0 && received === view.state.received.at(-1) && finalTurnOf(view.state);
      if (turn && !isInterrupted(turn)) {
        this.#report(view.state);
        return endingOf(turn, limitsIn(this.#services).budget);
      }
      if (received === view.state.received.at(-1)) await until(() => view.state.seq > seq);
    }
  }

  /** The terms first, and the messages as one message, so that no request goes out without some of them. */
  async #passOn(link: ChildConnection): Promise<void> {
    const messages = this.#messages;
    await passTerms(this.#services, this.#run, link);
    const fresh = messages.slice(messages.findLastIndex(({ id }) => link.view.state.received.includes(id)) + 1);
    const text = fresh.map((message) => message.text).join("\n\n");
    if (text) await link.connection.request({ type: "message", text, key: fresh.at(-1)?.id });
    this.#take(messages);
  }
}
