// One background session as its starter reaches it: its journal, and whichever process has that open.
import { existsSync } from "node:fs";
import {
  type Agent,
  type Connection,
  type FleetState,
  type Mirror,
  mainOf,
  mirror,
  runOf,
} from "../../../protocol/index.ts";
import type { SessionServices } from "../../fleet/index.ts";
import { Journal, newMainAgent, readPresence, readState, sessionFolder } from "../../journal/index.ts";
import { connectToOwner } from "../connect.ts";
import { launchDaemon } from "../daemon.ts";
import { openPane } from "./pane.ts";

export interface ChildConnection {
  connection: Connection;
  view: Mirror;
}

export class ChildSession {
  readonly #services: SessionServices;
  readonly #agent: Agent;
  readonly #folder: string;

  constructor(services: SessionServices, proxy: Agent) {
    const { home, cwd } = services.setup.request;
    this.#services = services;
    this.#agent = proxy;
    this.#folder = sessionFolder(home, cwd, proxy.id);
  }

  get exists(): boolean {
    return existsSync(this.#folder);
  }

  get wasInPane(): boolean {
    return readPresence(this.#folder).role === "teammate";
  }

  read(): FleetState {
    return readState(this.#folder);
  }

  /** With its task in it, so that it needs nothing more of its starter. */
  create(task: { id: string; text: string }): void {
    const { state } = this.#services.ledger;
    const { teams: _, agentConcurrency: __, ...choices } = state.choices;
    const { tokens = null, usd = null } = runOf(this.#agent).session?.share ?? {};
    const main = newMainAgent(mainOf(state).kind);
    Journal.create(this.#folder, [
      { type: "session_started", sessionId: this.#agent.id, cwd: state.cwd, starter: state.sessionId },
      main,
      {
        type: "choices_changed",
        choices: { ...choices, model: runOf(this.#agent).model, budgetTokens: tokens, budgetUsd: usd },
      },
      { type: "rules_granted", rules: state.grants },
      { type: "letter_queued", agent: main.agent, letter: { id: task.id, kind: "user", text: task.text } },
    ]);
  }

  /** Undefined if nobody has it open. */
  async join(onEvent: () => void = () => {}): Promise<ChildConnection | undefined> {
    const connection = await connectToOwner(this.#folder);
    const watching = connection && mirror(connection, { attended: true, isStarter: true }, onEvent);
    const view = connection && (await Promise.race([watching, connection.closed.then(() => undefined)]));
    return connection && view && { connection, view };
  }

  openPane(): Promise<void> {
    return openPane(this.#services.setup.request, this.#folder);
  }

  /** The process does nothing, and does not end, before `meanwhile` has. */
  async launch<Result>(meanwhile: () => Promise<Result>): Promise<Result> {
    const begin = await launchDaemon(this.#services.setup.request, { id: this.#agent.id, folder: this.#folder });
    return meanwhile().finally(begin);
  }
}
