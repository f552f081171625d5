// Puts agents' questions and approvals to the client's user. No tool answers one, so no model can.

import {
  type ClientCapabilities,
  type ElicitRequestFormParams,
  type InputRequests,
  inputRequired,
  inputResponse,
} from "@modelcontextprotocol/server";
import { type Question, questionsForUser } from "../../protocol/index.ts";
import { commandFor, type FilledForm, formFor } from "./forms.ts";
import type { SessionHandle } from "./session-handle.ts";

type SendForm = (form: ElicitRequestFormParams, signal: AbortSignal) => Promise<FilledForm>;

/** A client that names no mode of elicitation means forms. */
export const showsForms = ({ elicitation }: ClientCapabilities = {}): boolean =>
  elicitation !== undefined && (elicitation.form !== undefined || elicitation.url === undefined);

export class Questions {
  readonly #session: SessionHandle;
  /** The open questions that a form has gone out for. Aborting one withdraws its form. */
  readonly #sent = new Map<string, AbortController>();
  /** Those whose form has come back. One stays open if it was dismissed while a person is attached elsewhere. */
  readonly #settled = new Set<string>();
  #mode?: "sent" | "in replies";

  constructor(session: SessionHandle) {
    this.#session = session;
  }

  /** Since revision 2026-07-28 a server cannot `send` a form, and has to give it as the reply to a call. */
  attend(send?: SendForm): void {
    if (this.#mode) return;
    this.#mode = send ? "sent" : "in replies";
    // Like a starter, this only passes questions on, and so may decline one that nobody answers.
    this.#session.connection.watch(() => {}, { attended: true, isStarter: true });
    if (!send) return;
    this.#session.changes.on("change", () => this.#sendForms(send));
    this.#sendForms(send);
  }

  /** A call that waits should reply with `forms`. */
  get needsReply(): boolean {
    return this.#mode === "in replies" && this.#open().length > 0;
  }

  forms(): InputRequests {
    const { state } = this.#session;
    return Object.fromEntries(this.#open().map((each) => [each.id, inputRequired.elicit(formFor(state, each))]));
  }

  /** Takes the forms that came back with a repeated call. */
  async receive(responses?: Record<string, unknown>): Promise<void> {
    for (const question of this.#open()) {
      const response = inputResponse(responses, question.id);
      if (response.kind === "elicit") await this.#settle(question, response);
    }
  }

  #open(): Question[] {
    return questionsForUser(this.#session.state).filter(({ id }) => !this.#settled.has(id));
  }

  #sendForms(send: SendForm): void {
    const { state } = this.#session;
    for (const [id, form] of this.#sent) if (!state.questions[id] && this.#sent.delete(id)) form.abort();
    for (const question of this.#open().filter(({ id }) => !this.#sent.has(id))) {
      const form = new AbortController();
      this.#sent.set(question.id, form);
      void send(formFor(state, question), form.signal)
        .catch((): FilledForm => ({ action: "cancel" }))
        .then((filled) => (this.#sent.delete(question.id) ? this.#settle(question, filled) : undefined));
    }
  }

  async #settle(question: Question, filled: FilledForm): Promise<void> {
    // It is asked again when the session goes on.
    if (this.#session.closing.aborted) return;
    this.#settled.add(question.id);
    // By now it may have timed out, or its agent may have been stopped.
    await this.#session.connection.request(commandFor(question, filled)).catch(() => {});
  }
}
