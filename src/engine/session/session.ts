// An open session, as its surfaces see it: commands in, events out.
import { setMaxListeners } from "node:events";
import {
  boundModel,
  type Command,
  type Connection,
  type FleetState,
  hasMoved,
  liveAgents,
  type Reply,
  refusal,
  SESSION_MOVED,
  type Update,
  type WatchOptions,
} from "../../protocol/index.ts";
import { type CommandContext, handle } from "../commands/index.ts";
import { Fleet } from "../fleet/index.ts";
import type { SessionLedger } from "../journal/index.ts";
import { clientOf, SessionServer } from "../remote/index.ts";
import { checkComputer } from "./computer.ts";
import { StatusTracker } from "./status-tracker.ts";
import type { Rig } from "./wiring.ts";

const ONLY_LOOKS: readonly Command["type"][] = ["output", "files", "terms", "decline"];
const USES_A_MODEL: readonly Command["type"][] = ["input", "message", "continue", "delegate"];

/** A starter that detaches is back by then, so the questions that wait for it stay open. */
const STARTER_GRACE_MS = 3000;
const MOST_WARNINGS_KEPT = 30;

export interface Rigging {
  rig: Rig;
  warnings: string[];
}

export interface SessionParts extends Rigging {
  /** For another workspace. */
  rigFor(computer: string | null): Promise<Rigging>;
  /** Has a process of its own go on with the session, which has been closed here. Throws at once if none could. */
  prepareHandOver(): () => Promise<void>;
  afterClosing?(): void;
}

export class Session implements Connection {
  readonly closed: Promise<unknown>;
  readonly #parts: SessionParts;
  readonly #ledger: SessionLedger;
  readonly #doorway: SessionServer;
  readonly #overseer: StatusTracker;
  readonly #open = new AbortController();
  #scene: CommandContext;
  #warnings: string[];
  #guests = 0;

  static async open(parts: SessionParts): Promise<Session> {
    await parts.rig.worktrees.recover();
    const session = new Session(parts);
    const warning = await session.#doorway.open(() => session.#admit(), parts.rig.setup.role);
    if (warning) session.#warnings.push(warning);
    return session;
  }

  private constructor(parts: SessionParts) {
    const { ledger } = parts.rig;
    this.#parts = parts;
    this.#ledger = ledger;
    this.#scene = this.#sceneOn(parts.rig);
    this.#warnings = parts.warnings;
    this.#doorway = new SessionServer(ledger.folder, ledger.state);
    this.#overseer = new StatusTracker(() => this.#scene.rig);
    ledger.onEvent = (event) => {
      this.#scene.fleet.notice(event);
      this.#overseer.notice(event);
      this.#doorway.notice(event);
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
  async request(command: Command): Promise<Reply> {
    const { mcp } = this.#scene.rig;
    // Which tools a sub-agent inherits is settled as it is delegated.
    if (command.type === "delegate" && !mcp.isReady) await mcp.ready(this.#open.signal);
    this.#open.signal.throwIfAborted();
    if (USES_A_MODEL.includes(command.type)) {
      this.#scene.rig.reloadModels();
      this.#scene.rig.setup.models.tryAgain();
    }
    try {
      const reply =
        command.type === "computer"
          ? await this.#moveTo(command.folder)
          : await handle(this.#scene, command, this.#open.signal);
      const leaves = reply.switchTo || reply.quit || reply.detach;
      if (!ONLY_LOOKS.includes(command.type) && !leaves) this.#scene.fleet.start();
      return reply;
    } finally {
      this.#ledger.broadcast.flush();
    }
  }

  watch(listener: (update: Update) => void, { attended, transcripts, isStarter }: WatchOptions): () => void {
    const ledger = this.#ledger;
    // A model may have been chosen since, and this surface is to show it.
    if (transcripts && !boundModel(ledger.state) && liveAgents(ledger.state).length === 0)
      this.#scene.rig.reloadModels();
    ledger.broadcast.flush();
    const view = transcripts
      ? { ...ledger.replay(), overview: this.#overseer.current() }
      : { state: structuredClone(ledger.state), transcripts: {} };
    const stop = ledger.broadcast.listen(listener, isStarter ? "starter" : attended ? "person" : undefined);
    ledger.recheck();
    listener({ type: "snapshot", ...view, warnings: [...this.#warnings] });
    return () => {
      if (isStarter) setTimeout(this.#keepAttended(), STARTER_GRACE_MS).unref();
      stop();
      ledger.recheck();
    };
  }

  /** Nothing is under way, and no other process has joined. */
  get isIdle(): boolean {
    const { fleet, rig } = this.#scene;
    const isAlone = this.#guests === this.#ledger.broadcast.count("starter");
    // As in a headless run, the shell jobs of a background session end with it.
    return isAlone && (fleet.isQuiet || !fleet.hasStarted) && (this.state.starter !== undefined || !rig.jobs.isBusy());
  }

  /** Rejects if the session closes first. */
  until(condition: () => boolean): Promise<void> {
    return this.#ledger.untilStill(condition, this.#open.signal);
  }

  /** Tells every surface. */
  announce(text: string): void {
    this.#ledger.publish({ type: "warning", text });
  }

  /** A command cannot move to another process, so those in the foreground finish here first. */
  async detach(): Promise<void> {
    const handOver = this.#parts.prepareHandOver();
    await this.#ledger.untilStill(() => !this.#scene.rig.jobs.isBusy("foreground"), this.#open.signal);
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
      this.#ledger.recheck();
    };
  }

  #admit(): Connection {
    const guest = clientOf(this, this.#scene.rig.setup.role !== "script");
    this.#guests += 1;
    void guest.closed.then(() => {
      this.#guests -= 1;
      this.#ledger.recheck();
    });
    return guest;
  }

  #sceneOn(rig: Rig): CommandContext {
    rig.mcp.startSoon((text) => {
      // Kept too, for the surfaces that join later.
      if (!this.#warnings.includes(text) && this.#warnings.length < MOST_WARNINGS_KEPT) this.#warnings.push(text);
      this.announce(text);
    });
    return { rig, fleet: new Fleet(rig, (error) => this.#open.abort(error)) };
  }

  async #moveTo(folder: string | null): Promise<Reply> {
    const computer = checkComputer(this.#scene.rig, folder);
    const { rig, warnings } = await this.#parts.rigFor(computer);
    // Work may have begun meanwhile.
    checkComputer(this.#scene.rig, folder);
    const former = this.#scene;
    [this.#scene, this.#warnings] = [this.#sceneOn(rig), warnings];
    this.#ledger.commit([{ type: "choices_changed", choices: { computer } }]);
    for (const text of warnings) this.#ledger.publish({ type: "warning", text });
    await stop(former);
    return {
      text: computer
        ? `The chat now works in ${computer}, with the shell.`
        : "The chat is back in its own folder, with no shell.",
    };
  }

  async #shutDown(): Promise<unknown> {
    const { reason } = this.#open.signal;
    await stop(this.#scene);
    this.#doorway.close(hasMoved(reason));
    this.#ledger.close(reason);
    this.#parts.afterClosing?.();
    return reason;
  }
}

const stop = ({ rig, fleet }: CommandContext): Promise<unknown> =>
  Promise.allSettled([
    rig.jobs.stopAll("ended with the session").then(() => rig.workspaces.sandbox.close()),
    fleet.close().then(() => rig.worktrees.close()),
    rig.web.close(),
    rig.mcp.close(),
    rig.sessions.close(),
  ]);
