// The chat screen's parts, and what happens when the user sends something.
import {
  type Agent,
  agentOf,
  type Command,
  isLive,
  isSlashCommand,
  mainOf,
  messageOf,
  type Question,
  type Reply,
  type SessionEvent,
} from "../../../protocol/index.ts";
import { completion } from "../controls/completion.ts";
import { Picker } from "../controls/picker.ts";
import { Prompt, type PromptSetup } from "../controls/prompt.ts";
import type { Item } from "../page/items.ts";
import { Page } from "../page/page.ts";
import type { Screen } from "../tty/screen.ts";
import { alerter } from "./alerts.ts";
import { FleetList } from "./fleet-list.ts";
import type { Link } from "./link.ts";
import { Questions } from "./questions.ts";
import { Viewer } from "./viewer.ts";

export interface ChatSetup {
  screen: Screen;
  link: Link;
  history: PromptSetup["history"];
  /** What the page starts with. */
  opening: Item[];
  /** Ends the chat, or moves to another session. It rejects if that cannot be opened. */
  leave(reply?: Reply): Promise<void>;
}

export class Chat {
  readonly link: Link;
  readonly fleet: FleetList;
  readonly questions: Questions;
  page: Page;
  viewer?: Viewer;
  picker?: Picker;
  /** Stands above the prompt until the next key. */
  flash?: { text: string; isError: boolean };
  readonly #setup: ChatSetup;
  /** The chat and each viewed agent keep what was typed to them. */
  readonly #prompts = new Map<Agent | undefined, Prompt>();

  constructor(setup: ChatSetup) {
    const { link, screen, opening } = setup;
    const { view } = link;
    this.#setup = setup;
    this.link = link;
    this.page = new Page(view, view.state.mainId, { opening });
    this.questions = new Questions(view.state, (question, text) => this.#attempt(() => this.#answer(question, text)));
    this.fleet = new FleetList(view, {
      open: ({ id }) => this.open(id),
      command: (text) => this.act({ type: "input", text }),
    });
    const alert = alerter(
      link,
      (item) => this.note(item, this.page),
      () => screen.ring(),
    );
    link.listen((event) => {
      if (event) this.#follow(event);
      if (event) alert(event);
      screen.refresh();
    });
  }

  /** Whom the prompt talks to. */
  get agent(): Agent {
    return this.viewer?.agent ?? mainOf(this.link.view.state);
  }

  get isSteering(): boolean {
    return this.agent.id !== this.link.view.state.mainId;
  }

  get prompt(): Prompt {
    const { screen, link, history } = this.#setup;
    const key = this.isSteering ? this.agent : undefined;
    const prompt =
      this.#prompts.get(key) ??
      new Prompt({
        screen,
        history,
        completion: completion(link.view.state, link.files),
        onSubmit: (text) => this.submit(text),
      });
    this.#prompts.set(key, prompt);
    return prompt;
  }

  open(agent: string, inFull = false): void {
    this.viewer = new Viewer(this.link.view, agent, inFull);
  }

  note(item: Item, page: Page = this.viewer?.page ?? this.page): void {
    page.add(item);
    this.#setup.screen.refresh();
  }

  /** Sends a command whose effect shows by itself. */
  act(command: Command): void {
    void this.#attempt(() => this.link.send(command));
  }

  interrupt(): void {
    if (isLive(mainOf(this.link.view.state))) this.act({ type: "interrupt" });
  }

  quit(): void {
    void this.#setup.leave();
  }

  /** What cannot be delivered goes back into the box, with the reason. */
  async submit(text: string): Promise<void> {
    const { prompt, link, agent, isSteering } = this;
    const { addressee } = this.questions;
    this.viewer?.follow();
    const isSent = await this.#attempt(async () => {
      if (isSlashCommand(text)) await this.#runCommand(text);
      else if (addressee) await this.#answer(addressee, addressee.kind === "approval" ? `no: ${text}` : text);
      else await link.send(isSteering ? { type: "steer", agent: agent.id, text } : { type: "message", text });
    });
    if (!isSent) prompt.restore(text);
  }

  async #runCommand(input: string): Promise<void> {
    const reply = await this.link.send({ type: "input", text: input });
    const { text = "", menu, view, switchTo, quit } = reply;
    if (quit || switchTo) await this.#setup.leave(reply);
    else if (view) this.open(view);
    else if (menu) {
      this.picker = new Picker(menu, (option) => {
        this.picker = undefined;
        if (option?.value) void this.#attempt(() => this.#runCommand(`${menu.command} ${option.value}`));
      });
    } else this.note({ type: "command", input, reply: text });
  }

  async #answer({ id, agent }: Question, text: string): Promise<void> {
    await this.link.send({ type: "answer", question: id, text });
    // The asker's own page shows the answer with the call.
    if (agent !== this.agent.id)
      this.note({ type: "notice", text: `You answered ${agentOf(this.link.view.state, agent).ref}: ${text}` });
  }

  async #attempt(work: () => Promise<unknown>): Promise<boolean> {
    try {
      await work();
      return true;
    } catch (error) {
      this.flash = { text: messageOf(error), isError: true };
      return false;
    } finally {
      this.#setup.screen.refresh();
    }
  }

  #follow(event: SessionEvent): void {
    const { view } = this.link;
    const { mainId } = view.state;
    if (event.type === "agent_backgrounded") this.page.handOver(event.successor);
    const isFleets = event.type === "run_started" || event.type === "agent_backgrounded";
    if (isFleets && event.agent !== mainId) this.fleet.add(event.agent);
    if (this.page.agent === mainId) return;
    this.page = new Page(view, mainId, { opening: this.#setup.opening.slice(0, 1) });
    this.viewer = undefined;
  }
}
