// An open session, as its surfaces see it: commands in, events out.
import { setMaxListeners } from "node:events";
import {
  boundModel,
  type Command,
  type Connection,
  type FleetState,
  hasMoved,
  isConfined,
  liveAgents,
  type Reply,
  refusal,
  SESSION_MOVED,
  type Update,
  type WatchOptions,
  wholePath,
} from "../../protocol/index.ts";
import { messageOf } from "../../util/index.ts";
import { handle } from "../commands/index.ts";
import type { Ledger } from "../journal/index.ts";
import { clientOf, SessionServer } from "../remote/index.ts";
import { trustStampOf, userHomeOf, workspaceOf } from "../settings/index.ts";
import { StatusTracker } from "./status-tracker.ts";
import type { Wiring } from "./wiring.ts";

const STARTS_NO_WORK: readonly Command["type"][] = ["output", "files", "rows", "item", "terms", "decline"];
const USES_A_MODEL: readonly Command["type"][] = ["input", "message", "continue", "delegate", "map", "resume_map"];
const FROM_THE_USER: readonly Command["type"][] = [...USES_A_MODEL, "steer", "shell"];

/** A starter that detaches is back by then, so the questions that wait for it stay open. */
const STARTER_GRACE_MS = 3000;
const MAX_WARNINGS_KEPT = 30;

export interface SessionParts {
  wiring: Wiring;
  warnings: string[];
  /** For another workspace. */
  rewire(computer: string | null): Pick<SessionParts, "wiring" | "warnings">;
  /** Has a process of its own go on with the session, which has been closed here. Throws at once if none could. */
  prepareHandOver(): () => Promise<void>;
  afterClosing?(): void;
}

export class Session implements Connection {
  readonly closed: Promise<unknown>;
  readonly #parts: SessionParts;
  readonly #ledger: Ledger;
  readonly #server: SessionServer;
  readonly #status: StatusTracker;
  readonly #open = new AbortController();
  /** The user's commands that have no reply yet, by their keys. */
  readonly #pending = new Map<string | symbol, Promise<Reply>>();
  #wiring: Wiring;
  /** Until the former wiring has stopped. */
  #rewiring?: Promise<unknown>;
  #warnings: string[];
  #trustStamp: string;
  #clients = 0;

  static async open(parts: SessionParts): Promise<Session> {
    parts.wiring.worktrees.recover();
    const session = new Session(parts);
    const warning = await session.#server.open(() => session.#admit(), parts.wiring.setup.role);
    if (warning) session.#warnings.push(warning);
    return session;
  }

  private constructor(parts: SessionParts) {
    const { ledger } = parts.wiring;
    this.#parts = parts;
    this.#ledger = ledger;
    this.#wiring = parts.wiring;
    this.#warnings = parts.warnings;
    this.#trustStamp = trustStampOf(parts.wiring.setup.request);
    this.#startMcpServers();
    this.#server = new SessionServer(ledger.folder, ledger.state);
    this.#status = new StatusTracker(() => this.#wiring);
    ledger.onEvent = (event) => {
      this.#wiring.fleet.notice(event);
      this.#status.notice(event);
      this.#server.notice(event);
    };
    ledger.onFault = (error) => this.#open.abort(error);
    setMaxListeners(0, this.#open.signal);
    this.closed = new Promise((resolve) =>
      this.#open.signal.addEventListener("abort", () => resolve(this.#shutDown())),
    );
  }

  get state(): FleetState {
    return this.#ledger.state;
  }

  /** Interrupted work goes on after the first command that acts, so that a `/halt` or a pause can come before it. */
  request(command: Command): Promise<Reply> {
    if (!FROM_THE_USER.includes(command.type)) return this.#handle(command);
    if (this.#pending.size === 0) this.#takeUpTrust();
    // One with a key may be sent again while it is still being carried out.
    const key = ("key" in command && command.key) || Symbol();
    const reply =
      this.#pending.get(key) ??
      this.#handle(command).finally(() => {
        this.#pending.delete(key);
        this.#ledger.waiters.recheck();
      });
    this.#pending.set(key, reply);
    return reply;
  }

  async #handle(command: Command): Promise<Reply> {
    if (this.#rewiring) await this.#rewiring;
    const { mcp } = this.#wiring;
    // Which tools a sub-agent inherits is settled as it is delegated.
    if (["delegate", "map"].includes(command.type) && !mcp.isReady) await mcp.ready(this.#open.signal);
    this.#open.signal.throwIfAborted();
    if (USES_A_MODEL.includes(command.type)) {
      this.#wiring.agents.reloadModels();
      this.#wiring.setup.models.tryAgain();
    }
    try {
      const reply =
        command.type === "computer"
          ? await this.#moveTo(command.folder)
          : await handle(this.#wiring, command, this.#open.signal);
      const leaves = reply.switchTo || reply.quit || reply.detach;
      if (!STARTS_NO_WORK.includes(command.type) && !leaves) this.#wiring.fleet.start();
      return reply;
    } finally {
      this.#ledger.broadcast.flush();
    }
  }

  watch(listener: (update: Update) => void, { attended, transcripts, isStarter }: WatchOptions): () => void {
    const ledger = this.#ledger;
    // A model may have been chosen since, and this surface is to show it.
    if (transcripts && !boundModel(ledger.state) && liveAgents(ledger.state).length === 0)
      this.#wiring.agents.reloadModels();
    ledger.broadcast.flush();
    const view = transcripts
      ? { ...ledger.replay(), overview: this.#status.current(), commands: this.#wiring.setup.skills.commands }
      : { state: structuredClone(ledger.state), transcripts: {} };
    const stop = ledger.broadcast.listen(listener, isStarter ? "starter" : attended ? "person" : undefined);
    ledger.waiters.recheck();
    listener({ type: "snapshot", ...view, warnings: [...this.#warnings] });
    return () => {
      if (isStarter) setTimeout(this.#keepAttended(), STARTER_GRACE_MS).unref();
      stop();
      ledger.waiters.recheck();
    };
  }

  /** Nothing is under way, and no other process has joined. */
  get isIdle(): boolean {
    const { fleet, workspaces } = this.#wiring;
    const isAlone = this.#clients === this.#ledger.broadcast.count("starter");
    // As in a headless run, the shell jobs of a background session end with it.
    const hasJobs = this.state.starter === undefined && workspaces.jobs.isBusy();
    return isAlone && this.#pending.size === 0 && (fleet.isQuiet || !fleet.hasStarted) && !hasJobs;
  }

  /** Rejects if the session closes first. */
  until(condition: () => boolean): Promise<void> {
    return this.#ledger.waiters.untilSettled(condition, this.#open.signal);
  }

  /** Tells every surface. */
  announce(text: string): void {
    this.#ledger.publish({ type: "warning", text });
  }

  /** A command cannot move to another process, so those in the foreground finish here first. */
  async detach(): Promise<void> {
    const handOver = this.#parts.prepareHandOver();
    await this.#ledger.waiters.untilSettled(
      () => !this.#wiring.workspaces.jobs.isBusy("foreground"),
      this.#open.signal,
    );
    this.#open.abort(refusal(SESSION_MOVED));
    await this.closed;
    await handOver();
  }

  /** Ends the shell jobs and gives up the journal. Unfinished work goes on when the session is next opened. */
  async close(): Promise<void> {
    this.#open.abort(refusal("The session is closed."));
    await this.closed;
  }

  #keepAttended(): () => void {
    const stop = this.#ledger.broadcast.listen(() => {}, "lately");
    return () => {
      stop();
      this.#ledger.waiters.recheck();
    };
  }

  #admit(): Connection {
    const client = clientOf(this, this.#wiring.setup.role !== "script");
    this.#clients += 1;
    void client.closed.then(() => {
      this.#clients -= 1;
      this.#ledger.waiters.recheck();
    });
    return client;
  }

  #startMcpServers(): void {
    this.#wiring.mcp.startSoon((text) => {
      // Kept too, for the surfaces that join later.
      if (!this.#warnings.includes(text) && this.#warnings.length < MAX_WARNINGS_KEPT) this.#warnings.push(text);
      this.announce(text);
    });
  }

  /** Trust that has been given or revoked since the session opened comes into force once nothing is at work. */
  #takeUpTrust(): void {
    const stamp = trustStampOf(this.#wiring.setup.request);
    if (stamp === this.#trustStamp || isAtWork(this.#wiring) || this.#open.signal.aborted) return;
    this.#trustStamp = stamp;
    const known = this.#warnings;
    try {
      this.#rewire(isConfined(this.state) ? null : this.state.cwd);
      for (const text of this.#warnings) if (!known.includes(text)) this.announce(text);
    } catch (error) {
      this.announce(`The session keeps its settings, since the trusted ones cannot be used: ${messageOf(error)}`);
    }
  }

  #rewire(computer: string | null): void {
    const former = this.#wiring;
    ({ wiring: this.#wiring, warnings: this.#warnings } = this.#parts.rewire(computer));
    this.#trustStamp = trustStampOf(this.#wiring.setup.request);
    this.#startMcpServers();
    this.#rewiring = former.stop().finally(() => {
      this.#rewiring = undefined;
    });
  }

  async #moveTo(folder: string | null): Promise<Reply> {
    const computer = checkComputer(this.#wiring, folder);
    this.#rewire(computer);
    this.#ledger.commit([{ type: "choices_changed", choices: { computer } }]);
    for (const text of this.#warnings) this.announce(text);
    await this.#rewiring;
    return {
      text: computer
        ? `The chat now works in ${computer}, with the shell.`
        : "The chat is back in its own folder, with no shell.",
    };
  }

  async #shutDown(): Promise<unknown> {
    const { reason } = this.#open.signal;
    await this.#wiring.stop();
    this.#server.close(hasMoved(reason));
    this.#ledger.close(reason);
    this.#parts.afterClosing?.();
    return reason;
  }
}

const isAtWork = ({ ledger: { state }, workspaces: { jobs } }: Wiring): boolean =>
  liveAgents(state).length > 0 || state.haltedIds.length > 0 || state.workflowOwnerIds.length > 0 || jobs.isBusy();

/** Returns the folder's real path. Throws unless the session can move there now. */
function checkComputer(wiring: Wiring, folder: string | null): string | null {
  const {
    ledger: { state },
    setup,
  } = wiring;
  if (!state.ownFolder) throw refusal(`This session was started in ${state.cwd}, and stays there.`);
  if (isAtWork(wiring))
    throw refusal("The folder cannot change under agents and jobs at work. Wait for them, or /stop them.");
  return folder === null ? null : workspaceOf({ cwd: wholePath(folder, userHomeOf(setup.request.env)) });
}
