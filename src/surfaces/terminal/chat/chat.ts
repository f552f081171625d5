// The chat screen's parts, and what happens when the user sends something.

import {
  type Agent,
  agentOf,
  type Command,
  type ImageUpload,
  type ItemFilter,
  isDurable,
  isLive,
  isSlashCommand,
  mainOf,
  ownCommandIn,
  type Question,
  type Reply,
  refusalWith,
  type SessionEvent,
} from "../../../protocol/index.ts";
import { messageOf } from "../../../util/index.ts";
import { completion } from "../controls/completion.ts";
import { Picker } from "../controls/picker.ts";
import { fitsHistory, Prompt, type PromptSetup } from "../controls/prompt.ts";
import type { Item } from "../page/items.ts";
import { Page } from "../page/page.ts";
import { imagePathsIn, isWholePath, readImage } from "../system/image-files.ts";
import type { Key } from "../tty/keyboard.ts";
import type { Screen } from "../tty/screen.ts";
import { SPINNER_MS } from "../tty/style.ts";
import { alerter } from "./alerts.ts";
import { FleetList } from "./fleet-list.ts";
import { MapTable } from "./map-table.ts";
import { Questions } from "./questions.ts";
import type { SessionHandle } from "./session-handle.ts";
import { ShellCommands } from "./shell-commands.ts";
import { Viewer } from "./viewer.ts";

export interface ChatSetup {
  screen: Screen;
  session: SessionHandle;
  history: PromptSetup["history"];
  /** What the page starts with. */
  opening: Item[];
  /** Ends the chat, or moves to another session. It rejects if that cannot be opened. */
  leave(reply?: Reply): Promise<void>;
}

/** What is being typed to one agent, or to the question that was active when typing began. */
interface Draft {
  prompt: Prompt;
  question?: Question;
  /** As the box showed it at the last key. A folded paste that starts with `!` is a message. */
  isShellLine?: boolean;
}

const isBuiltIn = (text: string): boolean => isSlashCommand(text) && !ownCommandIn(text);

export class Chat {
  readonly screen: Screen;
  readonly history: ChatSetup["history"];
  readonly session: SessionHandle;
  readonly fleet: FleetList;
  readonly questions: Questions;
  readonly shell: ShellCommands;
  page: Page;
  viewer?: Viewer;
  /** It stays under the viewer of one of its items. */
  table?: MapTable;
  picker?: Picker;
  /** Shown above the prompt until the next key. */
  flash?: { text: string; isError: boolean };
  readonly #setup: ChatSetup;
  /** The chat and each viewed agent keep what was typed to them. */
  readonly #drafts = new Map<string | undefined, Draft>();

  constructor(setup: ChatSetup) {
    const { session, screen, opening } = setup;
    const { view } = session;
    this.#setup = setup;
    this.screen = screen;
    this.history = setup.history;
    this.session = session;
    this.page = new Page(view, view.state.mainId, { opening });
    this.questions = new Questions(view.state, (question, text) =>
      this.act({ type: "answer", question: question.id, text }),
    );
    this.fleet = new FleetList(view, {
      open: ({ id }) => this.open(id),
      command: (text) => this.act({ type: "input", text }),
    });
    this.shell = new ShellCommands(session, (item) => {
      if (item) for (const page of [this.page, this.viewer?.page]) page?.add(item);
      screen.refresh();
    });
    const alert = alerter(
      session,
      (item) => this.note(item, this.page),
      () => screen.ring(),
    );
    session.listen((event) => {
      this.#follow(event);
      alert(event);
      // A map's items are many, and show only as figures.
      if (!this.#isOfUnseenItem(event)) this.update();
      else if (isDurable(event)) screen.refresh(SPINNER_MS);
    });
    this.update();
  }

  /** Whom the prompt talks to. */
  get agent(): Agent {
    return this.viewer?.agent ?? mainOf(this.session.view.state);
  }

  get isSteering(): boolean {
    return this.agent.id !== this.session.view.state.mainId;
  }

  get prompt(): Prompt {
    return this.#draft.prompt;
  }

  /** The question that the prompt answers, in place of talking to the agent. */
  get recipient(): Question | undefined {
    return this.prompt.isEmpty ? this.questions.listening : this.#draft.question;
  }

  get isShellLine(): boolean {
    return this.prompt.text.startsWith("!") && !this.recipient;
  }

  get takesImages(): boolean {
    return !this.recipient && !this.isShellLine && !isBuiltIn(this.prompt.text);
  }

  get #draft(): Draft {
    const { screen, session, history } = this.#setup;
    const key = this.isSteering ? this.agent.id : undefined;
    const { view, files } = session;
    const onSubmit = (text: string) => this.submit(text);
    const draft = this.#drafts.get(key) ?? {
      prompt: new Prompt({
        screen,
        history,
        completion: completion(view, files),
        ownCommands: () => view.commands ?? [],
        onSubmit,
      }),
    };
    this.#drafts.set(key, draft);
    return draft;
  }

  /** After anything that may have changed what is to be shown. */
  update(): void {
    this.questions.update((this.viewer ?? this.table ?? this).agent.id);
    this.screen.refresh();
  }

  type(key: Key): void {
    const draft = this.#draft;
    const before = draft.prompt.text;
    draft.question = this.recipient;
    draft.isShellLine = this.isShellLine;
    const isDrop = key.name === "paste" && this.takesImages && !before.endsWith("@");
    const paths = isDrop ? imagePathsIn(key.text ?? "", this.session.view.state.cwd) : [];
    if (paths.length > 0) void this.#attempt(async () => draft.prompt.attach(paths, readImage));
    // A relative name may be meant as a word of the message, so it is typed too.
    if (paths.length === 0 || !isWholePath(key.text ?? "")) draft.prompt.press(key);
    if (draft.prompt.text !== before || key.name === "backspace") this.questions.delayInput();
  }

  /** As with typing, where the text goes is decided before it arrives. */
  changeDraft(change: (prompt: Prompt) => Promise<void>): void {
    const draft = this.#draft;
    draft.question = this.recipient;
    void this.#attempt(() => change(draft.prompt).finally(() => this.questions.delayInput()));
  }

  stopShell(): void {
    void this.#attempt(() => this.shell.stop());
  }

  open(id: string, { expanded = false, filter }: { expanded?: boolean; filter?: ItemFilter } = {}): void {
    const { view } = this.session;
    const agent = agentOf(view.state, id);
    if (agent.item?.map !== this.table?.agent.id) this.table = undefined;
    if (agent.map) this.#openTable(agent, filter);
    else if (view.state.agents[id]) this.viewer = new Viewer(view, id, expanded);
    else void this.#attempt(() => this.#openFinishedItem(id));
  }

  #openTable(map: Agent, filter?: ItemFilter): void {
    this.viewer = undefined;
    this.table = new MapTable(this.session, map, filter, {
      open: (item) => this.open(item),
      command: (text) => this.act({ type: "input", text }),
      refresh: () => this.screen.refresh(0),
    });
  }

  async #openFinishedItem(id: string): Promise<void> {
    const { session, table, viewer } = this;
    const { item } = await session.send({ type: "item", item: id });
    // Meanwhile the user may have gone elsewhere, or the item may have started again.
    if (item && table === this.table && viewer === this.viewer)
      this.viewer = new Viewer(session.view.state.agents[id] ? session.view : item, id, false);
  }

  note(item: Item, page: Page = this.viewer?.page ?? this.page): void {
    page.add(item);
    this.screen.refresh();
  }

  /** Sends a command whose effect shows by itself. */
  act(command: Command): void {
    void this.#attempt(() => this.session.send(command));
  }

  interrupt(): void {
    if (isLive(mainOf(this.session.view.state))) this.act({ type: "interrupt" });
  }

  quit(): void {
    void this.#setup.leave();
  }

  /** A message that cannot be delivered goes back into the box, with the reason. A refused command is left to the history. */
  async submit(text: string): Promise<void> {
    const { session, agent, isSteering } = this;
    const draft = this.#draft;
    const { question, isShellLine } = draft;
    const isCommand = isShellLine || isSlashCommand(text);
    const images = question || isShellLine || isBuiltIn(text) ? [] : draft.prompt.takeImages();
    draft.question = undefined;
    this.viewer?.follow();
    if (!this.viewer && !question && !isSlashCommand(text)) this.table = undefined;
    const isSent = await this.#attempt(async () => {
      const answer = question?.kind === "approval" ? refusalWith(text) : text;
      if (isShellLine) await this.shell.start(text.slice(1).trim());
      else if (isCommand) await this.#runCommand(text, text, images);
      else if (question) await session.send({ type: "answer", question: question.id, text: answer });
      else
        await session.send(
          isSteering ? { type: "steer", agent: agent.id, text, images } : { type: "message", text, images },
        );
    });
    if (isSent) return;
    // An unknown name has not run: it is a slip to correct, or a message such as "/tmp is full".
    const own = ownCommandIn(text);
    const isUnknown = own && !session.view.commands?.some(({ name }) => name === own.name);
    draft.prompt.restore(isCommand && !isUnknown && fitsHistory(text) ? "" : text, images);
  }

  /** `typed` is what the user wrote, without what menus have added to it. */
  async #runCommand(input: string, typed = input, images?: ImageUpload[]): Promise<void> {
    const reply = await this.session.send({ type: "input", text: input, images });
    const { menu, view, filter, switchTo, quit, detach, draft } = reply;
    let { text = "" } = reply;
    if (reply.isForClipboard) text = await (await import("../system/clipboard.ts")).copy(this.screen, text);
    if (draft !== undefined) this.#offer(draft);
    if (quit || switchTo || detach) await this.#setup.leave(reply);
    else if (view) this.open(view, { filter });
    else if (menu) {
      this.picker = new Picker(menu, (option) => {
        this.picker = undefined;
        if (option?.value) void this.#attempt(() => this.#runCommand(`${menu.command} ${option.value}`, typed));
      });
    } else if (text || reply.changes) {
      // One that has no reply, such as a skill, has become a message and shows as that.
      this.note({ type: "command", input: typed, reply: text, changes: reply.changes });
      // The table has no page of its own, so a long reply is read in the chat.
      if (this.table && !this.viewer && text.includes("\n")) this.table = undefined;
      else if (this.table && !this.viewer) this.flash = { text, isError: false };
    }
  }

  /** The text is for the main agent, so it must not land in a box that steers or answers. */
  #offer(text: string): void {
    this.viewer = undefined;
    this.table = undefined;
    if (this.prompt.text) return;
    this.#draft.question = undefined;
    this.prompt.restore(text);
  }

  async #attempt(work: () => Promise<unknown>): Promise<boolean> {
    try {
      await work();
      return true;
    } catch (error) {
      this.flash = { text: messageOf(error), isError: true };
      return false;
    } finally {
      this.update();
    }
  }

  #isOfUnseenItem(event: SessionEvent): boolean {
    if (!("agent" in event) || event.agent === this.viewer?.agent.id) return false;
    return event.type === "item_ended" || this.session.view.state.agents[event.agent]?.item !== undefined;
  }

  #follow(event: SessionEvent): void {
    const { view } = this.session;
    const { mainId } = view.state;
    if (event.type === "agent_backgrounded") this.page.handOver(event.successor);
    const beginsRun = event.type === "run_started" || event.type === "agent_backgrounded";
    if (beginsRun && event.agent !== mainId) this.fleet.add(event.agent);
    if (event.type === "item_ended" && event.agent === this.viewer?.agent.id) this.viewer.keepItem();
    if (event.type === "item_started" && event.agent === this.viewer?.agent.id)
      this.viewer = new Viewer(view, event.agent, this.viewer.page.expanded);
    if (this.page.agent === mainId) return;
    this.page = new Page(view, mainId, { opening: this.#setup.opening.slice(0, 1) });
    this.viewer = undefined;
    this.table = undefined;
  }
}
