// One run's checkpoints in the store, as one attempt at it sees them. The attempt is over once it cannot add the next.
import { refusal } from "../../protocol/index.ts";
import { type Checkpoint, INITIAL_STATUS, type RunStatus, type WorkflowStore } from "../cluster/index.ts";

/** A run that brings down every worker that takes it must not go round for ever. */
const MAX_ATTEMPTS_A_STEP = 8;

export const FENCED: Error = refusal("Another worker, or the starter, has taken the run over.");

export class CheckpointLog {
  /** Those of earlier attempts. */
  readonly earlier: Checkpoint[] = [];
  status: RunStatus = INITIAL_STATUS;
  readonly #store: WorkflowStore;
  readonly #position: number;
  readonly #attemptAt: number;
  #count = 0;

  constructor(store: WorkflowStore, position: number, attemptAt: number) {
    this.#store = store;
    this.#position = position;
    this.#attemptAt = attemptAt;
  }

  get hasBegun(): boolean {
    return this.#count > 0;
  }

  async read(): Promise<void> {
    this.earlier.push(...(await this.#store.readCheckpoints(this.#position, this.#count + 1)));
    this.#count = this.earlier.length;
    this.status = this.earlier.at(-1)?.status ?? INITIAL_STATUS;
  }

  /** Takes the run from whoever had it, unless it has ended meanwhile. A `change` may give it up again at once. */
  async claim(worker: string, change?: Pick<RunStatus, "isParked" | "ending">): Promise<void> {
    while (!this.status.ending) {
      // This attempt was frozen before it began, and a later one has the run.
      if ((this.earlier.at(-1)?.attemptAt ?? 0) > this.#attemptAt) throw FENCED;
      const { waiting: _, needs: __, isParked: ___, ...kept } = this.status;
      const status = { ...kept, ...(change ?? this.#failIfCrashLooping()) };
      if (await this.#tryToAdd({ events: [], report: { worker }, status })) return;
      await this.read();
    }
  }

  async add(checkpoint: Checkpoint): Promise<void> {
    if (!(await this.#tryToAdd(checkpoint))) throw FENCED;
  }

  async throwIfOvertaken(): Promise<void> {
    const later = await this.#store.readCheckpoints(this.#position, this.#count + 1);
    if (later.some(({ attemptAt }) => attemptAt !== this.#attemptAt)) throw FENCED;
  }

  async #tryToAdd(checkpoint: Checkpoint): Promise<boolean> {
    const stamped = { attemptAt: this.#attemptAt, ...checkpoint };
    if (!(await this.#store.createCheckpoint(this.#position, this.#count + 1, stamped))) return false;
    this.#count += 1;
    this.status = checkpoint.status;
    return true;
  }

  #failIfCrashLooping(): Pick<RunStatus, "ending"> {
    const hasMoved = ({ events, status }: Checkpoint) =>
      status.isParked || events.some(({ type }) => type === "replied" || type === "call_ended");
    const attempts = new Set(
      this.earlier.slice(this.earlier.findLastIndex(hasMoved) + 1).map(({ attemptAt }) => attemptAt),
    );
    if (attempts.size < MAX_ATTEMPTS_A_STEP) return {};
    const reason = `${attempts.size} workers in a row died or failed before it had finished a step. Their logs may say why`;
    return { ending: { status: "failed", reason, result: null } };
  }
}
