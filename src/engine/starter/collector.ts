// Copies what workers have stored into the journal. The journal says how far that has come, so nothing is copied twice.

import pLimit from "p-limit";
import {
  type Agent,
  agentOf,
  isLive,
  mapOf,
  type NewEvent,
  type RemoteRun,
  runOf,
  type SessionReport,
} from "../../protocol/index.ts";
import { CONVERSATION, type RemoteWork } from "../changes/index.ts";
import {
  type Checkpoint,
  INITIAL_STATUS,
  MAX_OPEN_RUNS,
  RUNS_PER_PAGE,
  type RunStatus,
  STOPPED,
  type WorkflowStore,
} from "../cluster/index.ts";
import { type SessionServices, unpauseEvents } from "../fleet/index.ts";
import { closingOfCalls, endRun } from "../loop/index.ts";
import { goOnEvents } from "../map/index.ts";
import { unpack } from "../workspace/index.ts";
import type { OpenWorkflow } from "./cluster.ts";
import { questionHere } from "./questions.ts";

const READS_AT_ONCE = 16;

/** Besides the conversation. Jobs and changes to files belong to the worker's machine, and come as a report and a merge. */
const COPIED: ReadonlySet<NewEvent["type"]> = new Set(["usage_counted", "fell_back", "answer_judged"] as const);

export type OpenRun = Agent & { remote: RemoteRun };

/** The starter has ended the run, or has even started the agent's next. */
const hasEndedHere = (agent: OpenRun): boolean => !isLive(agent) || agent.remote.run !== runOf(agent).number;

export class Collector {
  /** The positions of the runs that have been ended here while a worker may have had them. */
  readonly stopped: Set<number> = new Set();
  readonly #services: SessionServices;
  readonly #store: WorkflowStore;
  readonly #open: OpenWorkflow;
  /** By agent. */
  readonly #statuses = new Map<string, RunStatus>();

  constructor(services: SessionServices, store: WorkflowStore, open: OpenWorkflow) {
    this.#services = services;
    this.#store = store;
    this.#open = open;
  }

  /** Those that have been taken up, and not wholly collected. */
  get runs(): OpenRun[] {
    return openRunsOf(this.#services, this.#open);
  }

  statusOf({ id }: Agent): RunStatus | undefined {
    return this.#statuses.get(id);
  }

  /** Resolves with whether the store held more than has now been collected. */
  async collect(): Promise<boolean> {
    const { workflow } = this.#open;
    for (const id of this.#statuses.keys())
      if (!this.#services.ledger.state.agents[id]?.remote) this.#statuses.delete(id);
    // Runs begin nearly in order. At the end, none may be missed.
    const reach = Math.min(workflow.total, workflow.next + (workflow.isClosing ? MAX_OPEN_RUNS : RUNS_PER_PAGE));
    const ahead = Array.from({ length: reach - workflow.next }, (_, index) => workflow.next + index);
    const counts = await this.#store.countCheckpoints([...this.runs.map(({ remote }) => remote.position), ...ahead]);
    const begun = Math.max(-1, ...counts.keys()) + 1;
    // Merges take their time, and what waits for one is in memory.
    const room = RUNS_PER_PAGE - [...this.#statuses.values()].filter(({ ending }) => ending).length;
    const isBehind = begun > workflow.next + Math.max(0, room) || (begun >= reach && reach < workflow.total);
    await this.#takeUp(Math.min(begun, workflow.next + room));
    const limit = pLimit(READS_AT_ONCE);
    const outcomes = await Promise.allSettled(
      this.runs.map((agent) =>
        limit(() =>
          hasEndedHere(agent) ? this.#settle(agent) : this.#copy(agent, counts.get(agent.remote.position) ?? 0),
        ),
      ),
    );
    // As for a local run, a pause comes too late for one that has finished.
    const finished = this.runs.filter((agent) => !hasEndedHere(agent) && this.statusOf(agent)?.ending);
    this.#services.ledger.commit(finished.flatMap(unpauseEvents));
    for (const outcome of outcomes) if (outcome.status === "rejected") throw outcome.reason;
    return isBehind;
  }

  /** For a workflow that is closing: the runs that have not finished go on with the next. */
  cutShort(): void {
    const { ledger } = this.#services;
    const reason = runOf(this.#open.owner).reason ?? "its workflow has ended";
    for (const agent of this.runs.filter((each) => !hasEndedHere(each) && !this.statusOf(each)?.ending))
      endRun(ledger, agent, { status: "stopped", reason, result: null, isCutShort: true });
  }

  /** Starts the items up to that position, in order. */
  async #takeUp(end: number): Promise<void> {
    const { ledger } = this.#services;
    const { owner, workflow } = this.#open;
    const events: NewEvent[] = [];
    const pauses: NewEvent[] = [];
    for (let position = workflow.next; position < end; position++) {
      const { agent, start } = await this.#store.readTask(position);
      const run = (ledger.state.agents[agent]?.runs.length ?? 0) + 1;
      const [first, rest] = [start.slice(0, 1), start.slice(1)];
      events.push(...first, { type: "remote_changed", agent, remote: { run, position, checkpoints: 0 } }, ...rest);
      if (!start.some(({ type }) => type === "run_ended")) pauses.push({ type: "pause_changed", agent, pausing: true });
    }
    ledger.commit([...events, ...(runOf(owner).status === "paused" ? pauses : [])]);
  }

  /** Reads the run's checkpoints up to the number `last`. After a restart, the last one that was copied says how it stands. */
  async #copy(agent: OpenRun, last: number): Promise<void> {
    const { ledger, workspaces } = this.#services;
    const { position, checkpoints: known } = agent.remote;
    const from = this.#statuses.has(agent.id) ? known + 1 : Math.max(1, known);
    const read = await this.#store.readCheckpoints(position, from, last);
    const fresh = read.slice(known + 1 - from);
    for (const { pack } of fresh)
      if (pack) await unpack((await workspaces.snapshots()).git, Buffer.from(pack, "base64"));
    const { status } = read.at(-1) ?? {};
    // Its relay may have finished with it meanwhile.
    if (!status || !agent.remote) return;
    this.#statuses.set(agent.id, status);
    const remote = { ...agent.remote, checkpoints: known + fresh.length, tree: status.tree };
    const asked = new Set(status.questions.map((question) => questionHere(agent, question).id));
    const moot = Object.values(ledger.state.questions).filter((each) => each.agent === agent.id && !asked.has(each.id));
    const progress: NewEvent[] = [
      { type: "session_reported", agent: agent.id, report: reportOf(agent, fresh, status) },
      ...fresh.flatMap(({ events }) => events).filter((event) => isCopied(agent, event)),
      { type: "remote_changed", agent: agent.id, remote },
    ];
    ledger.commit([
      ...(fresh.length > 0 ? progress : []),
      ...moot.map(({ id }): NewEvent => ({ type: "question_closed", question: id, answer: null })),
    ]);
    ledger.waiters.recheck();
  }

  /** For a run that has been ended here. Taking its next checkpoint fences off its worker, and then all of it is known. */
  async #settle(agent: OpenRun): Promise<void> {
    const { ledger, worktrees } = this.#services;
    const { owner, workflow } = this.#open;
    const { position } = agent.remote;
    this.stopped.add(position);
    for (await this.#copy(agent, Infinity); !this.statusOf(agent)?.ending; await this.#copy(agent, Infinity)) {
      const status = { ...(this.statusOf(agent) ?? INITIAL_STATUS), questions: [], ending: STOPPED };
      await this.#store.createCheckpoint(position, agent.remote.checkpoints + 1, { events: [], report: {}, status });
    }
    const goesOn = agent.item && (isLive(agent) || mapOf(owner).cutShortIds.includes(agent.id));
    if (goesOn && this.statusOf(agent)?.ending?.status !== STOPPED.status) {
      // It had finished before its map was stopped, so it only has to be merged.
      const start = isLive(agent) ? [] : goOnEvents(this.#services, owner, agent, "The map goes on, so");
      const remote = { ...agent.remote, run: agent.runs.length + (isLive(agent) ? 0 : 1) };
      return ledger.commit([...start, { type: "remote_changed", agent: agent.id, remote }]);
    }
    const work = workOf(agent, workflow);
    if (work) await worktrees.restore(agent, work).then(() => worktrees.keep(agent));
    ledger.commit([...closingOfCalls(ledger, agent.id), { type: "remote_changed", agent: agent.id, remote: null }]);
  }
}

export function openRunsOf({ ledger: { state } }: SessionServices, { owner }: OpenWorkflow): OpenRun[] {
  const ids = owner.map ? [...owner.map.activeIds, ...owner.map.cutShortIds] : [owner.id];
  return ids.map((id) => agentOf(state, id)).filter((agent): agent is OpenRun => agent.remote !== undefined);
}

export const needsSettling = (runs: readonly OpenRun[]): boolean => runs.some(hasEndedHere);

/** Undefined if it has nothing to merge or to keep. */
export function workOf({ remote, worktree, runs }: Agent, { base }: OpenWorkflow["workflow"]): RemoteWork | undefined {
  const tree = remote?.tree;
  if (!base || !tree || runs[remote.run - 1]?.isMerged || (tree === base.tree && !worktree)) return undefined;
  return { base: base.commit, prefix: base.prefix, tree };
}

/** A finding is the one thing that a remote agent does to another. */
function isCopied(agent: Agent, event: NewEvent): boolean {
  if (event.type === "letter_queued") return event.letter.kind === "finding" && event.agent === runOf(agent).parent;
  return (CONVERSATION.has(event.type) || COPIED.has(event.type)) && "agent" in event && event.agent === agent.id;
}

function reportOf(agent: Agent, checkpoints: readonly Checkpoint[], { activeMs }: RunStatus): Partial<SessionReport> {
  const reports = checkpoints.map(({ report }) => report);
  const files = reports.flatMap((report) => report.files ?? []);
  return Object.assign(
    { activeMs },
    ...reports,
    files.length > 0 && { files: [...new Set([...runOf(agent).files, ...files])] },
  );
}
