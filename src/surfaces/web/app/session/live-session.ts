// One session as the page follows it. Events are folded as they come, and components hear of them once a frame.
import {
  type Client,
  type Command,
  emptyFleet,
  type FleetState,
  isDurable,
  liveAgents,
  mapIdOf,
  mirror,
  type Reply,
  runOf,
  type SessionEvent,
  type Snapshot,
  transcriptOf,
  type View,
} from "../../../../protocol/index.ts";
import type { ApiFailure } from "../net/api.ts";
import { clientOf } from "../net/client.ts";

export type ConnectionState = "connecting" | "connected" | "dropped" | ApiFailure;

/** What a component can follow: these, an agent's id, or `streamOf` that id. Only the last changes with every delta. */
export type Topic = "fleet" | "files" | (string & {});

type AgentEvent = Extract<SessionEvent, { agent: string }>;

export const streamOf = (agent: string): Topic => `${agent}/stream`;

/** A map's items send too many events for a frame each. */
const ITEMS_INTERVAL_MS = 250;

/** Also one that has left the state. */
const isItem = ({ agents }: FleetState, id: string): boolean => !!agents[mapIdOf(id)]?.map && !agents[id]?.map;

export class LiveSession {
  readonly id: string;
  /** It changes in place. */
  view: Snapshot = { type: "snapshot", state: emptyFleet(), transcripts: {}, warnings: [] };
  connection: ConnectionState = "connecting";
  onEvent?: (event: SessionEvent) => void;
  onSnapshot?: () => void;
  readonly #client: Client;
  readonly #listeners = new Set<() => void>();
  readonly #changedAt = new Map<Topic, number>();
  readonly #dueSoon = new Set<Topic>();
  /** The one item that is being looked at, and a view that still has it once it has left the state. */
  #item?: { id: string; view?: View };
  #clock = 0;
  #resetAt = 0;
  #isFrameDue = false;

  constructor(id: string) {
    this.id = id;
    this.#client = clientOf(id, {
      onDrop: () => this.#setConnection("dropped"),
      onRefusal: (failure) => this.#setConnection(failure),
    });
  }

  get state(): FleetState {
    return this.view.state;
  }

  /** Whether what the state shows as under way is really going on, as far as the page can tell. */
  get isActive(): boolean {
    return this.connection === "connected" && !this.view.isClosed;
  }

  /** Any request would open the session, whose unfinished work would then look as if it were going on. */
  get isUnfinished(): boolean {
    const runs = this.view.isClosed ? liveAgents(this.state).map(runOf) : [];
    return runs.some(({ status, pausing }) => status !== "paused" && !pausing);
  }

  /** Returns the function that ends it. */
  connect(): () => void {
    // The mirror hands over its `stop` only with the first snapshot, which may never come.
    let stop = () => {};
    const watch: Client["watch"] = (listener, options) => {
      stop = this.#client.watch(listener, options);
      return stop;
    };
    const options = { attended: true, transcripts: true };
    void mirror({ ...this.#client, watch }, options, this.#handleEvent, this.#reset).then((view) => {
      this.view = view;
      this.#reset();
    });
    return () => stop();
  }

  send(command: Command): Promise<Reply> {
    return this.#client.request(command);
  }

  /** Of a map's items, only the open one has topics of its own. Returns the function that closes it. */
  openItem(id: string): () => void {
    this.#item = { id };
    this.#keepItem();
    this.#touch(id);
    return () => {
      this.#item = undefined;
      for (const topic of [id, streamOf(id)]) this.#changedAt.delete(topic);
    };
  }

  async readItem(id: string): Promise<void> {
    const { item: view } = await this.send({ type: "item", item: id });
    if (!view || this.#item?.id !== id || view.state.seq < (this.#item.view?.state.seq ?? 0)) return;
    this.#item.view = view;
    this.#touch(id);
  }

  /** The view to read that agent from. */
  viewOf(id: string): View {
    const kept = this.#item?.id === id && !this.state.agents[id]?.runs.length ? this.#item.view : undefined;
    return kept ?? this.view;
  }

  /** It grows whenever the topic changes. */
  revisionOf(topic: Topic): number {
    return Math.max(this.#resetAt, this.#changedAt.get(topic) ?? 0);
  }

  readonly subscribe = (listener: () => void): (() => void) => {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  };

  readonly #handleEvent = (event: SessionEvent, state: FleetState): void => {
    if ("agent" in event && isItem(state, event.agent)) this.#handleItemEvent(event);
    else this.#handleFleetEvent(event);
    this.onEvent?.(event);
  };

  #handleFleetEvent(event: SessionEvent): void {
    if ("agent" in event) this.#touchAgent(event);
    // These name no agent, and come with every command that an item runs.
    if (event.type === "job_ended" || event.type === "changes_found") this.#touchSoon("fleet");
    else if (isDurable(event) || event.type === "overview_changed" || event.type === "commands_changed")
      this.#touch("fleet");
    if ((event.type === "call_ended" && event.wrote) || /^(run|batch)_ended/.test(event.type)) this.#touch("files");
    // These are rare, and change more agents than the one that they name.
    if (!/^(run_|question_|agents?_|session_|batch_|halted)/.test(event.type)) return;
    for (const { id, item } of Object.values(this.state.agents)) if (!item || id === this.#item?.id) this.#touch(id);
  }

  #handleItemEvent(event: AgentEvent): void {
    if (event.agent === this.#item?.id) {
      this.#keepItem();
      this.#touchAgent(event);
    }
    if (!isDurable(event)) return;
    this.#touchSoon("fleet");
    this.#touchSoon(mapIdOf(event.agent));
    if (event.type === "call_ended" && event.wrote) this.#touchSoon("files");
  }

  /** The item's last event takes it out of the state, and these objects then hold how it ended. */
  #keepItem(): void {
    const agent = this.#item && this.state.agents[this.#item.id];
    if (!this.#item || !agent?.runs.length) return;
    this.#item.view = {
      state: { ...this.state, agents: { [agent.id]: agent } },
      transcripts: { [agent.id]: transcriptOf(this.view.transcripts, agent.id) },
    };
  }

  #touchAgent(event: AgentEvent): void {
    this.#touch(streamOf(event.agent));
    if (!this.#isContinuation(event)) this.#touch(event.agent);
  }

  /** The first text of a reply is not a continuation: it changes the agent's activity from thinking. */
  #isContinuation(event: SessionEvent): boolean {
    if (event.type !== "text_delta") return event.type.endsWith("_delta");
    return transcriptOf(this.view.transcripts, event.agent).draft.length > event.text.length;
  }

  readonly #reset = (): void => {
    this.#keepItem();
    this.#setConnection("connected");
    if (this.state.mainId) this.onSnapshot?.();
  };

  #setConnection(connection: ConnectionState): void {
    this.connection = connection;
    this.#touch("fleet");
    this.#resetAt = this.#clock;
  }

  #touchSoon(topic: Topic): void {
    if (this.#dueSoon.size === 0)
      setTimeout(() => {
        for (const due of this.#dueSoon) this.#touch(due);
        this.#dueSoon.clear();
      }, ITEMS_INTERVAL_MS);
    this.#dueSoon.add(topic);
  }

  #touch(topic: Topic): void {
    this.#changedAt.set(topic, ++this.#clock);
    if (this.#isFrameDue) return;
    this.#isFrameDue = true;
    requestAnimationFrame(() => {
      this.#isFrameDue = false;
      for (const listener of this.#listeners) listener();
    });
  }
}
