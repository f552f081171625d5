// One session as the editor sees it: a prompt goes in, and updates come out until the turn ends.
import { isDeepStrictEqual } from "node:util";
import type { AgentContext, ClientCapabilities, ContentBlock, StopReason } from "@agentclientprotocol/sdk";
import {
  type Command,
  type Connection,
  type FleetState,
  hasEnded,
  isSlashCommand,
  liveAgents,
  liveSubagents,
  type Mirror,
  mainOf,
  mirror,
  misuse,
  type Run,
  refusal,
  runOf,
  type SessionEvent,
} from "../../protocol/index.ts";
import { firstFew, oneLine, plainText } from "../../text/index.ts";
import { availableCommands, builtInName, describeReply, editorsWayTo } from "./commands.ts";
import { Conversation, describeEnding } from "./conversation.ts";
import { type KnownModel, offers, type Selectors, selectorsOf, usageOf } from "./options.ts";
import { Output } from "./output.ts";
import { type Input, inputOf } from "./prompt.ts";
import { Questions } from "./questions.ts";

export interface OpenedSession {
  connection: Connection;
  /** The model in use, and those that the settings name. */
  models(state: FleetState): KnownModel[];
}

export interface Editor {
  client: AgentContext;
  capabilities: ClientCapabilities;
  /** Aborted once the editor has gone or the process is ending. */
  closing: AbortSignal;
}

/** A prompt that has not been answered. */
interface Turn {
  isCancelled: boolean;
  /** Answers it without waiting for the fleet. */
  end(): void;
}

export class EditorSession {
  readonly #connection: Connection;
  readonly #view: Mirror;
  readonly #editor: Editor;
  readonly #models: () => KnownModel[];
  readonly #output: Output;
  readonly #conversation: Conversation;
  readonly #questions: Questions;
  readonly #turns = new Set<Turn>();
  /** As the editor last had them. */
  #selectors: Selectors;
  /** Held back until the editor knows the session. */
  #warnings?: string[];

  static async attach(opened: OpenedSession, editor: Editor): Promise<EditorSession> {
    let session: EditorSession | undefined;
    const view = await mirror(opened.connection, { attended: true, transcripts: true }, (event) => {
      if (session) session.#notice(event);
    });
    session = new EditorSession(opened, editor, view);
    return session;
  }

  private constructor({ connection, models }: OpenedSession, editor: Editor, view: Mirror) {
    const { client, capabilities, closing } = editor;
    this.#connection = connection;
    this.#view = view;
    this.#editor = editor;
    this.#models = () => models(view.state);
    this.#selectors = selectorsOf(view, this.#models());
    this.#warnings = view.warnings;
    // It fails only if the editor has gone, which ends the process too.
    this.#output = new Output(
      (update) => void client.notify("session/update", { sessionId: this.id, update }).catch(() => {}),
    );
    this.#conversation = new Conversation(view, this.#output, () => this.#turns.size > 0);
    this.#questions = new Questions({
      connection,
      state: view.state,
      editor: client,
      output: this.#output,
      showsForms: Boolean(capabilities.elicitation?.form),
      closing,
      onTypedAnswerNeeded: () => {
        for (const turn of this.#turns) turn.end();
      },
    });
  }

  get id(): string {
    return this.#view.state.sessionId;
  }

  get selectors(): Selectors {
    return this.#selectors;
  }

  replay(): void {
    this.#conversation.replay();
  }

  /** Sends what the answer that opens a session has no place for. */
  announce(): void {
    const { state } = this.#view;
    const warnings = this.#warnings ?? [];
    this.#warnings = undefined;
    this.#sendCommands();
    this.#sendUsage();
    for (const text of warnings) this.#warn(text);
    const unfinished = liveAgents(state).flatMap(({ item, ref }) => (item ? [] : ref));
    if (unfinished.length > 0 && this.#turns.size === 0)
      this.#output.tell(
        `Unfinished work: ${firstFew(unfinished, 10)}. It goes on with your next message, or /stop ends it.`,
      );
  }

  /** The turn lasts until nothing more can happen without the user, so the editor can stop all that is at work. */
  async prompt(blocks: readonly ContentBlock[]): Promise<StopReason> {
    const { state } = this.#view;
    const input = inputOf(blocks, state.cwd);
    const before = mainOf(state).runs.at(-1);
    const earlier = before && hasEnded(before.status) ? before : undefined;
    const turn: Turn = { isCancelled: false, end() {} };
    const ended = new Promise<void>((resolve) => Object.assign(turn, { end: resolve }));
    const isAlone = this.#turns.size === 0;
    this.#turns.add(turn);
    this.#output.startTurn();
    try {
      const { isCommand, isSent } = await this.#send(input);
      // The cancel may have come before the message was taken.
      if (turn.isCancelled) await this.#stopWork();
      this.#questions.update();
      const waits = isSent && (isAlone || !isCommand) && !turn.isCancelled && !this.#questions.awaited;
      if (waits) await Promise.race([this.#connection.request({ type: "settle" }), ended]);
    } catch (error) {
      if (!turn.isCancelled) throw error;
    } finally {
      this.#turns.delete(turn);
    }
    this.#sendUsage();
    const latest = mainOf(state).runs.at(-1);
    return turn.isCancelled ? "cancelled" : stopReasonOf(latest === earlier ? undefined : latest);
  }

  async cancel(): Promise<void> {
    const turns = [...this.#turns];
    for (const turn of turns) turn.isCancelled = true;
    await this.#stopWork().catch(() => {});
    for (const turn of turns) turn.end();
  }

  /** Stops no agent, so unfinished work goes on when the session is next opened. */
  async close(): Promise<void> {
    for (const turn of this.#turns) {
      turn.isCancelled = true;
      turn.end();
    }
    await this.#connection.close();
  }

  async select(id: string, value: string | boolean): Promise<void> {
    if (!offers(this.#selectors, id, value))
      throw misuse(`${oneLine(`${id} ${value}`)} is not among this session's options. Pick one that it lists.`);
    await this.#connection.request({ type: "input", text: `/${id} ${value}` });
    this.#sendSelectors();
  }

  async #send(input: Input): Promise<{ isCommand: boolean; isSent: boolean }> {
    const { text, piped } = input;
    const name = builtInName(text);
    const way = name && editorsWayTo(name);
    if (way) {
      this.#output.tell(way);
      return { isCommand: true, isSent: false };
    }
    const question = isSlashCommand(text) ? undefined : this.#questions.awaited;
    if (question && input.images?.length)
      throw misuse("An answer is only text. Send the image once you have answered.");
    const command: Command = question
      ? { type: "answer", question: question.id, text: [text, piped].filter(Boolean).join("\n\n") }
      : input;
    if (!name && !question) this.#conversation.noteTyped(text);
    const { state } = this.#view;
    if (!name && !state.title && mainOf(state).runs.length === 0)
      this.#output.send({ sessionUpdate: "session_info_update", title: oneLine(text, 60) });
    const reply = await this.#connection.request(command);
    if (name === "rename") this.#output.send({ sessionUpdate: "session_info_update", title: state.title });
    const shown = describeReply(reply);
    if (shown) this.#output.message("agent_message_chunk", shown);
    return { isCommand: name !== undefined, isSent: !reply.switchTo };
  }

  /** To an editor the sub-agents are tool calls, and a cancel stops those too. */
  async #stopWork(): Promise<void> {
    const hasFleet = liveSubagents(this.#view.state).some((agent) => runOf(agent).status !== "paused");
    const { text } = await this.#connection.request(
      hasFleet ? { type: "input", text: "/halt" } : { type: "interrupt" },
    );
    if (text) this.#output.tell(text);
  }

  #notice(event: SessionEvent): void {
    this.#conversation.notice(event);
    if (["question_asked", "question_closed", "run_ended"].includes(event.type)) this.#questions.update();
    if (event.type === "warning") this.#warn(event.text);
    if (event.type === "commands_changed") this.#sendCommands();
    if (event.type === "overview_changed" || event.type === "choices_changed") this.#sendSelectors();
    if (event.type === "replied" && event.agent === this.#view.state.mainId) this.#sendUsage();
  }

  #warn(text: string): void {
    if (this.#warnings) this.#warnings.push(text);
    else if (this.#editor.capabilities.session?.notices)
      this.#output.send({ sessionUpdate: "notice", severity: "warning", title: plainText(text) });
    else this.#output.tell(`Warning: ${text}`);
  }

  #sendCommands(): void {
    const commands = availableCommands(this.#view.commands);
    this.#output.send({ sessionUpdate: "available_commands_update", availableCommands: commands });
  }

  #sendUsage(): void {
    const usage = usageOf(this.#view, this.#models());
    if (usage) this.#output.send(usage);
  }

  #sendSelectors(): void {
    const before = this.#selectors;
    this.#selectors = selectorsOf(this.#view, this.#models());
    const { modes, configOptions } = this.#selectors;
    if (modes.currentModeId !== before.modes.currentModeId)
      this.#output.send({ sessionUpdate: "current_mode_update", currentModeId: modes.currentModeId });
    if (!isDeepStrictEqual(configOptions, before.configOptions))
      this.#output.send({ sessionUpdate: "config_option_update", configOptions });
  }
}

/** A failure is thrown, since the protocol has no stop reason for one. */
function stopReasonOf(run: Run | undefined): StopReason {
  if (run?.status === "failed") throw refusal(describeEnding(run));
  if (run?.status === "incomplete") return run.exhausted ? "max_tokens" : "max_turn_requests";
  return "end_turn";
}
