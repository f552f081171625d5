// What is seen of a run from outside the engine, in the order that it happened.
import type { DurableEvent, Ending, RunSpec } from "../../src/protocol/index.ts";

export type Fault = "rate limit" | "overload" | "server error" | "outage" | "empty reply" | "stall" | "bad key";

export interface Request {
  type: "request";
  agent: string;
  /** All of the conversation. */
  prompt: string;
  /** The labels of the replies in it. */
  replies: string[];
  /** What the provider will charge. */
  tokens: number;
}

export interface Reply {
  /** Unique, and all of its text. */
  label: string;
  calls: { id: string; tool: string; input: Record<string, unknown> }[];
}

export type Occasion = "ended" | "at rest" | "closed";

export type Observation =
  | Request
  | { type: "answered"; agent: string; request: Request; reply: Reply }
  | { type: "faulted"; agent: string; request: Request; fault: Fault; retryAfterMs?: number }
  | { type: "abandoned"; agent: string; request: Request }
  | { type: "file_replaced"; path: string; before: string; after: string }
  | { type: "deployed"; call: string }
  | { type: "user_acted"; text: string }
  | { type: "command_ended" }
  /** A map's file: as its run ends, or once the session has come to rest or been closed. */
  | { type: "output_read"; agent: string; text: string; when: Occasion }
  | { type: "checkpoint_compared"; differences: string[] }
  | { type: "probed"; isAnswered: boolean }
  | { type: "clock_jumped"; ms: number }
  | { type: "crashed" }
  | { type: "opened" };

export type Entry = DurableEvent | (Observation & { at: number });

/** In the note to a main agent that takes over from one that was moved to the background. */
export const TAKEOVER = /to the background, as sub-agent (a\d+)/g;

export interface Run extends RunSpec {
  agent: string;
  ref: string;
  /** It began as a turn of the main agent. */
  wasMain?: boolean;
  isMap: boolean;
  hasStarted?: boolean;
  isPaused?: boolean;
  /** To its latest question. */
  answer?: string | null;
  ending?: Ending;
}

/** Who is who at one point of a history. It shares no code with the engine's folds, which are under test. */
export class Roster {
  readonly runs: Run[] = [];
  /** The user's slash command, while it is being handled. */
  command?: string;
  readonly #refs = new Map<string, string>();
  /** By the event that created each. */
  readonly #maps = new Map<number, string>();
  readonly #askers = new Map<string, Run>();

  note(entry: Entry): void {
    if (entry.type === "agent_created") this.#refs.set(entry.agent, entry.ref);
    if (entry.type === "map_created") this.#maps.set(entry.seq, entry.agent);
    if (entry.type === "item_started")
      this.#refs.set(entry.agent, `${this.refOf(this.mapAt(entry.mapSeq))}.${entry.index}`);
    if (entry.type === "user_acted" && entry.text.startsWith("/")) this.command = entry.text;
    if (entry.type === "command_ended") this.command = undefined;
    if (entry.type === "question_asked") this.#askers.set(entry.question.id, this.runOf(entry.question.agent));
    if (entry.type === "question_closed") (this.#askers.get(entry.question) as Run).answer = entry.answer;
    if (entry.type === "run_started")
      this.runs.push({
        ...entry.spec,
        agent: entry.agent,
        ref: this.refOf(entry.agent),
        isMap: [...this.#maps.values()].includes(entry.agent),
        wasMain: this.runOf(entry.agent)?.wasMain,
      });
    if (entry.type === "status_changed" && entry.status === "running") this.runOf(entry.agent).hasStarted = true;
    if (entry.type === "status_changed") this.runOf(entry.agent).isPaused = entry.status === "paused";
    if (entry.type === "run_ended") this.runOf(entry.agent).ending = entry;
    if (entry.type === "agent_backgrounded") {
      this.#refs.set(entry.agent, entry.ref);
      Object.assign(this.runOf(entry.agent), { ref: entry.ref, parent: entry.successor, wasMain: true });
    }
  }

  refOf(agent: string): string {
    return this.#refs.get(agent) ?? "main";
  }

  mapAt(seq: number): string {
    return this.#maps.get(seq) as string;
  }

  runOf(agent: string): Run {
    return this.runs.findLast((run) => run.agent === agent) as Run;
  }

  /** The agent's latest run, and those of the agents above it. */
  lineageOf(agent: string | null): Run[] {
    const run = agent && this.runOf(agent);
    return run ? [run, ...this.lineageOf(run.parent)] : [];
  }
}

/** Each entry, with the roster as it stood just after it. */
export function* replay(history: readonly Entry[]): Generator<[Entry, Roster]> {
  const roster = new Roster();
  for (const entry of history) {
    roster.note(entry);
    yield [entry, roster];
  }
}

/** Keeps the set of requests that the provider is working on. */
export function trackInFlight(inFlight: Set<Request>, entry: Entry): void {
  if (entry.type === "request") inFlight.add(entry);
  if ("request" in entry) inFlight.delete(entry.request);
  if (entry.type === "opened") inFlight.clear();
}

export const count = (text: string, part: string): number => text.split(part).length - 1;
