// Puts agents' approvals and questions to the editor's user.
import type { AgentContext, PermissionOption, PermissionOptionKind } from "@agentclientprotocol/sdk";
import {
  agentOf,
  answersTo,
  type Client,
  type FleetState,
  labelOf,
  type Question,
  questionsForUser,
  refusalWith,
  rootOf,
} from "../../protocol/index.ts";
import { isDiff, oneLine, plainText, quote, spelledOut } from "../../text/index.ts";
import { isRecord } from "../../util/index.ts";
import { showDiff, textContent } from "./diffs.ts";
import { escaped, fenced } from "./markdown.ts";
import type { CallFields, Output } from "./output.ts";

const OPTION_KINDS: Record<string, PermissionOptionKind> = {
  once: "allow_once",
  session: "allow_always",
  always: "allow_always",
  no: "reject_once",
};

const OWN_WORDS: PermissionOption = { optionId: "own", name: "Answer in my own words", kind: "reject_once" };
const DISMISSED = "(The user dismissed the question.)";

const isEdit = ({ detail = "" }: Question): boolean => isDiff(detail);

interface QuestionsOptions {
  connection: Client;
  state: FleetState;
  editor: AgentContext;
  output: Output;
  showsForms: boolean;
  /** Aborted once the editor has gone. What is open then is asked again when the session goes on. */
  closing: AbortSignal;
  /** Called when the user has to type an answer, which an editor allows only between turns. */
  onTypedAnswerNeeded(): void;
}

export class Questions {
  readonly #options: QuestionsOptions;
  /** The open questions that have gone out. Aborting one withdraws its request. */
  readonly #asked = new Map<string, { question: Question; request: AbortController }>();
  /** Those that take a typed answer. Only the first has been shown. */
  #typed: Question[] = [];

  constructor(options: QuestionsOptions) {
    this.#options = options;
  }

  /** The question that the user's next message answers. */
  get awaited(): Question | undefined {
    return this.#typed[0];
  }

  /** Withdraws those that have closed, and asks those that are new. */
  update(): void {
    const { state, output } = this.#options;
    for (const [id, { question, request }] of this.#asked) {
      if (state.questions[id]) continue;
      this.#asked.delete(id);
      request.abort();
      if (output.isOpen(id)) output.call(id, this.#closed(question));
    }
    const { awaited } = this;
    this.#typed = this.#typed.filter(({ id }) => state.questions[id]);
    if (this.awaited !== awaited) this.#showAwaited();
    for (const question of questionsForUser(state)) if (!this.#asked.has(question.id)) void this.#ask(question);
  }

  async #ask(question: Question): Promise<void> {
    const { connection, closing } = this.#options;
    const request = new AbortController();
    this.#asked.set(question.id, { question, request });
    const text = await (question.kind === "approval"
      ? this.#approval(question, request.signal).catch(() => refusalWith("the editor could not show the request"))
      : this.#answer(question, request.signal).catch(() => undefined));
    if (request.signal.aborted || closing.aborted) return;
    // By now it may have timed out, or its agent may have been stopped.
    if (text) await connection.request({ type: "answer", question: question.id, text }).catch(() => {});
    else if (this.#typed.push(question) === 1) this.#showAwaited();
  }

  async #approval(question: Question, signal: AbortSignal): Promise<string> {
    const options = answersTo(question).map(({ value, label, detail }) => ({
      optionId: value,
      name: spelledOut(detail ? `${label}: ${detail}` : label),
      kind: OPTION_KINDS[value] ?? "reject_once",
    }));
    const picked = await this.#pick(question, options, signal);
    return picked && question.options.includes(picked) ? picked : "no";
  }

  /** Undefined if it has to be typed. */
  async #answer(question: Question, signal: AbortSignal): Promise<string | undefined> {
    if (this.#options.showsForms) return this.#form(question, signal);
    if (question.options.length === 0) return undefined;
    const options = question.options.map(
      (name, index): PermissionOption => ({ optionId: String(index), name: oneLine(name, 500), kind: "allow_once" }),
    );
    const picked = await this.#pick(question, [...options, OWN_WORDS], signal);
    return picked === undefined ? DISMISSED : question.options[Number(picked)];
  }

  async #pick(question: Question, options: PermissionOption[], signal: AbortSignal): Promise<string | undefined> {
    const { state, editor, output } = this.#options;
    const fields = this.#opened(question);
    const { outcome } = await editor.request(
      "session/request_permission",
      { sessionId: state.sessionId, toolCall: { toolCallId: output.call(question.id, fields), ...fields }, options },
      { cancellationSignal: signal },
    );
    return outcome.outcome === "selected" ? outcome.optionId : undefined;
  }

  async #form(question: Question, signal: AbortSignal): Promise<string> {
    const { state, editor } = this.#options;
    const { text, options } = question;
    const properties = {
      ...(options.length > 0 && { choice: { type: "string", title: "Choose", enum: options } }),
      answer: { type: "string", title: options.length > 0 ? "Or answer in your own words" : "Answer" },
    };
    const filled = await editor.request(
      "elicitation/create",
      {
        mode: "form",
        sessionId: state.sessionId,
        message: `${this.#asker(question)} asks: ${plainText(text)}`,
        requestedSchema: { type: "object", properties },
      },
      { cancellationSignal: signal },
    );
    const content = filled.action === "accept" && "content" in filled && isRecord(filled.content) ? filled.content : {};
    const given = [content.choice, content.answer].filter((value) => typeof value === "string" && value.trim());
    return given.join(". ") || DISMISSED;
  }

  #showAwaited(): void {
    const { awaited } = this;
    if (!awaited) return;
    const asks = `${escaped(this.#asker(awaited))} asks:\n\n${quote(awaited.text)}\n\nYour next message is the answer.`;
    this.#options.output.message("agent_message_chunk", asks);
    this.#options.onTypedAnswerNeeded();
  }

  #asker({ agent }: Question): string {
    const { state } = this.#options;
    return agent === state.mainId ? "Flotilla" : labelOf(agentOf(state, agent));
  }

  /** Some editors show only this, so it has the start of a command too. */
  #title(question: Question): string {
    const { state } = this.#options;
    const { agent, text, detail } = question;
    const asker = agent === state.mainId ? "" : `${agentOf(state, agent).ref}: `;
    const subject = detail && !isEdit(question) ? ` (${oneLine(spelledOut(detail))})` : "";
    return asker + oneLine(spelledOut(text), 1000) + subject;
  }

  /** The kind is always given, or a client may guess from the title that it is a read, and allow it unasked. */
  #opened(question: Question): CallFields {
    const head = { title: this.#title(question), status: "pending" } as const;
    const detail = spelledOut(question.detail ?? "");
    // An editor may cut the title short.
    const text = textContent(escaped(spelledOut(question.text)));
    if (!isEdit(question))
      return { ...head, kind: "other", content: detail ? [text, textContent(fenced(detail))] : [text] };
    const { content, locations } = showDiff(detail, rootOf(this.#options.state, question.agent));
    return { ...head, kind: "edit", locations, content: [text, ...content] };
  }

  #closed(question: Question): CallFields {
    const answer = this.#options.state.answers[question.id];
    const picked = answersTo(question).find(({ value }) => value === answer);
    const isRefused = !answer || (question.kind === "approval" && (!picked || answer === "no"));
    return {
      title: this.#title(question),
      status: isRefused ? "failed" : "completed",
      content: [textContent(escaped(oneLine(picked?.label ?? answer ?? "It got no answer.")))],
    };
  }
}
