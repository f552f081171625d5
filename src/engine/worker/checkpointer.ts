// Turns what happens in an attempt's session into checkpoints. Each holds events and files of the same moment.
import { isDeepStrictEqual } from "node:util";
import pLimit from "p-limit";
import {
  type Agent,
  activeMsOf,
  commandsIn,
  type DurableEvent,
  FlotillaError,
  hasEnded,
  type NewEvent,
  runOf,
} from "../../protocol/index.ts";
import { CONVERSATION } from "../changes/index.ts";
import type { Checkpoint, RunStatus } from "../cluster/index.ts";
import type { SessionServices } from "../fleet/index.ts";
import { endRun } from "../loop/index.ts";
import { type Amount, amountOf } from "../policy/index.ts";
import { changesLeftOut, NO_PROCESS, packOf } from "../workspace/index.ts";
import type { CheckpointLog } from "./checkpoint-log.ts";

/** With the conversation, these are all that another machine needs. None holds a process id or a seq. */
const CARRIED: ReadonlySet<NewEvent["type"]> = new Set([
  "usage_counted",
  "fell_back",
  "answer_judged",
  "hooks_ran",
  "letter_queued",
  "files_changed",
  "job_started",
  "job_ended",
  "question_asked",
  "question_closed",
] as const);

const MAX_NAMED = 20;

interface StoreOptions {
  isBetweenCalls?: boolean;
  isLast?: boolean;
  /** Overrides how the run stands in the session. */
  instead?: Partial<RunStatus>;
}

export class Checkpointer {
  /** The run's next request, while the budget has no room for it. */
  needs?: Amount;
  readonly #services: SessionServices;
  readonly #agent: Agent;
  readonly #log: CheckpointLog;
  readonly #earlierMs: number;
  readonly #oneAtATime = pLimit(1);
  readonly #events: NewEvent[] = [];
  readonly #reported = { files: 0, commands: "[]" };
  /** The tree that the store has, and whether the files may differ from it. */
  #tree?: string;
  #isDirty = false;
  #leftOut?: string[];
  #hasGivenUpOnFiles = false;

  constructor(services: SessionServices, agent: Agent, log: CheckpointLog, tree?: string) {
    this.#services = services;
    this.#agent = agent;
    this.#log = log;
    this.#earlierMs = log.status.activeMs;
    this.#tree = tree;
  }

  notice({ seq: _, at: __, ...event }: DurableEvent): void {
    if (event.type === "files_changed" || event.type === "job_ended") this.#isDirty = true;
    // The starter ends the run itself, and posts its result.
    const isResult = event.type === "letter_queued" && event.letter.kind === "result";
    if (isResult || !(CONVERSATION.has(event.type) || CARRIED.has(event.type))) return;
    this.#events.push(event.type === "job_started" ? { ...event, process: NO_PROCESS, snapshot: undefined } : event);
  }

  get isIdle(): boolean {
    return this.#oneAtATime.activeCount + this.#oneAtATime.pendingCount === 0;
  }

  get hasNews(): boolean {
    const [{ waiting, needs }, stored] = [this.#status(), this.#log.status];
    return this.#events.length > 0 || !isDeepStrictEqual([waiting, needs], [stored.waiting, stored.needs]);
  }

  /** A job in the background or an MCP server changes files with no event, so those are looked at between calls. */
  store({ isBetweenCalls = false, isLast = false, instead }: StoreOptions = {}): Promise<void> {
    return this.#oneAtATime(async () => {
      if (!isLast && !this.hasNews) return;
      const { workspaces, setup } = this.#services;
      const mayChangeUnseen = workspaces.jobs.isBusy() || setup.configuration.servers.length > 0;
      this.#isDirty ||= (isBetweenCalls || isLast) && mayChangeUnseen;
      const { worktree } = this.#agent;
      let tree = this.#tree;
      // An edit during the snapshot may or may not be in it. Nothing is awaited between the last look and taking the events.
      while (worktree && this.#isDirty && !this.#hasGivenUpOnFiles) {
        this.#isDirty = false;
        tree = await this.#services.worktrees.treeOf(worktree).catch((error: unknown) => this.#giveUpOnFiles(error));
        this.#leftOut = (await changesLeftOut(await workspaces.snapshots(), worktree)).slice(0, MAX_NAMED);
      }
      const status = {
        ...this.#status(),
        tree,
        leftOut: this.#leftOut,
        ...(isLast && this.#lastStatus()),
        ...instead,
      };
      const checkpoint: Checkpoint = { events: this.#events.splice(0), report: this.#report(), status };
      if (tree && tree !== this.#tree) {
        const { git } = await workspaces.snapshots();
        checkpoint.pack = (await packOf(git, [tree], this.#tree)).toString("base64");
      }
      await this.#log.add(checkpoint);
      this.#tree = tree;
    });
  }

  #status(): RunStatus {
    const { usage, longestReply, questions } = this.#services.ledger.state;
    const run = runOf(this.#agent);
    return {
      spent: amountOf(usage),
      longestReply,
      activeMs: this.#earlierMs + activeMsOf(run, Date.now()),
      questions: Object.values(questions),
      waiting: run.waiting?.on === "model" ? run.waiting : undefined,
      needs: this.needs,
      refusedOn: this.#log.status.refusedOn,
    };
  }

  #lastStatus(): Partial<RunStatus> {
    const { status, reason, result, outage } = runOf(this.#agent);
    return hasEnded(status) ? { ending: { status, reason, result, outage } } : { isParked: true };
  }

  #report(): Checkpoint["report"] {
    const [{ files }, commands] = [runOf(this.#agent), commandsIn(this.#services.ledger.state)];
    const before = { ...this.#reported };
    Object.assign(this.#reported, { files: files.length, commands: JSON.stringify(commands) });
    return {
      ...(files.length > before.files && { files: files.slice(before.files) }),
      ...(this.#reported.commands !== before.commands && { commands }),
    };
  }

  /** For files that no snapshot can take, as when there are too many. Another worker would fare no better. */
  #giveUpOnFiles(error: unknown): string | undefined {
    const { ledger } = this.#services;
    if (!(error instanceof FlotillaError) || hasEnded(runOf(this.#agent).status)) throw error;
    this.#hasGivenUpOnFiles = true;
    const reason = `its latest changes could not be stored, and are lost: ${error.message}`;
    endRun(ledger, this.#agent, { status: "failed", reason, result: null });
    return this.#tree;
  }
}
