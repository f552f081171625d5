// One session as the page follows it. Events are folded as they come, and components hear of them once a frame.
import {
  type Client,
  type Command,
  emptyFleet,
  type FleetState,
  isDurable,
  liveAgents,
  mirror,
  type Reply,
  type SessionEvent,
  type Snapshot,
  transcriptOf,
} from "../../../../protocol/index.ts";
import type { ApiFailure } from "../net/api.ts";
import { clientOf } from "../net/client.ts";

export type ConnectionState = "connecting" | "connected" | "dropped" | ApiFailure;

/** What a component can follow: these, an agent's id, or `streamOf` that id. Only the last changes with every delta. */
export type Topic = "fleet" | "files" | (string & {});

export const streamOf = (agent: string): Topic => `${agent}/stream`;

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
    return !!this.view.isClosed && liveAgents(this.state).length > 0;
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

  /** It grows whenever the topic changes. */
  revisionOf(topic: Topic): number {
    return Math.max(this.#resetAt, this.#changedAt.get(topic) ?? 0);
  }

  readonly subscribe = (listener: () => void): (() => void) => {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  };

  readonly #handleEvent = (event: SessionEvent, state: FleetState): void => {
    if ("agent" in event) this.#touch(streamOf(event.agent));
    if ("agent" in event && !this.#isContinuation(event)) this.#touch(event.agent);
    if (isDurable(event) || event.type === "overview_changed") this.#touch("fleet");
    if ((event.type === "call_ended" && event.wrote) || event.type === "run_ended") this.#touch("files");
    // These are rare, and change more agents than the one that they name.
    if (/^(run_|question_|agents?_|session_|halted)/.test(event.type)) for (const id in state.agents) this.#touch(id);
    this.onEvent?.(event);
  };

  /** The first text of a reply is not a continuation: it changes the agent's activity from thinking. */
  #isContinuation(event: SessionEvent): boolean {
    if (event.type !== "text_delta") return event.type.endsWith("_delta");
    return transcriptOf(this.view.transcripts, event.agent).draft.length > event.text.length;
  }

  readonly #reset = (): void => {
    this.#setConnection("connected");
    if (this.state.mainId) this.onSnapshot?.();
  };

  #setConnection(connection: ConnectionState): void {
    this.connection = connection;
    this.#touch("fleet");
    this.#resetAt = this.#clock;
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
