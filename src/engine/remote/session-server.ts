// Lets other processes find and join an open session.
import {
  type Connection,
  type FleetState,
  isLive,
  mainOf,
  type NewEvent,
  questionsForUser,
} from "../../protocol/index.ts";
import { messageOf } from "../../util/index.ts";
import { type Presence, type Role, readPresence, writePresence } from "../journal/index.ts";
import { clearSocket, type Listening, serve } from "./socket/serve.ts";

const AFFECTS_PRESENCE: ReadonlySet<NewEvent["type"]> = new Set([
  "run_started",
  "run_ended",
  "status_changed",
  "question_asked",
  "question_closed",
]);

export class SessionServer {
  readonly #folder: string;
  readonly #state: FleetState;
  #listening?: Listening;
  #role?: Role;
  #isOpen = false;
  #written = "";

  constructor(folder: string, state: FleetState) {
    this.#folder = folder;
    this.#state = state;
  }

  /** Returns a warning if the session has to do without. */
  async open(admit: () => Connection, role?: Role): Promise<string | undefined> {
    const stale = readPresence(this.#folder).socket;
    if (stale) clearSocket(stale);
    this.#role = role;
    this.#isOpen = true;
    try {
      this.#listening = await serve(admit);
      return undefined;
    } catch (error) {
      return `No other surface can join this session: ${messageOf(error)}. Set TMPDIR to a short, writable path.`;
    } finally {
      this.update();
    }
  }

  notice({ type }: NewEvent): void {
    if (AFFECTS_PRESENCE.has(type)) this.update();
  }

  /** Writes only when a list of sessions would look different. */
  update(movingSince?: number): void {
    const state = this.#state;
    const isWorking = isLive(mainOf(state)) || state.liveIds.length > state.pausedIds.length;
    const asking = questionsForUser(state).length;
    const socket = this.#isOpen ? (this.#listening?.path ?? null) : undefined;
    const listed = `${socket} ${isWorking} ${asking}`;
    const presence: Presence = { socket, role: this.#role, isWorking, asking, seq: state.seq, movingSince };
    if (listed !== this.#written) writePresence(this.#folder, presence);
    this.#written = listed;
  }

  close(isMoving: boolean): void {
    this.#listening?.close();
    this.#isOpen = false;
    this.update(isMoving ? Date.now() : undefined);
  }
}
