// The life of an agent's worktree: opened as its run starts, merged as it completes, and removed only then.
import { existsSync, readdirSync, realpathSync } from "node:fs";
import { join } from "node:path";
import {
  type Agent,
  agentOf,
  type Batch,
  FlotillaError,
  isConfined,
  labelOf,
  refusal,
  rootOf,
  runOf,
  subagentsOf,
  type Worktree,
} from "../../protocol/index.ts";
import type { Host } from "../agent/index.ts";
import type { MergeOutcome, Worktrees } from "../fleet/index.ts";
import {
  dropWorktree,
  isInRepository,
  openWorktree,
  planMerge,
  Repository,
  removeFolder,
  saveWork,
} from "../workspace/index.ts";
import { makeBatch, placesIn, recoverBatch } from "./batches.ts";
import type { SessionLedger } from "./ledger.ts";
import type { Workspaces } from "./workspaces.ts";

/** Others may keep changing a file between the plan and the lock. */
const MOST_TRIES = 8;

export class SessionWorktrees implements Worktrees {
  readonly #workspaces: Workspaces;
  readonly #ledger: SessionLedger;
  /** By a folder within each. */
  readonly #repositories = new Map<string, Promise<Repository>>();
  /** By agent. */
  readonly #removals = new Map<string, Promise<unknown>>();

  constructor(workspaces: Workspaces, ledger: SessionLedger) {
    this.#workspaces = workspaces;
    this.#ledger = ledger;
  }

  checkPossible(parent: Agent): void {
    const { state } = this.#ledger;
    const root = rootOf(state, parent.id);
    if (isConfined(state) || !isInRepository(root))
      throw refusal(`A worktree needs git, and ${root} is not in a git repository. Use paths instead.`);
    if (state.choices.code === "plan")
      throw refusal("Plan mode is on, so nothing is changed, and there is no need of a worktree.");
  }

  async open(host: Host): Promise<void> {
    const agent = agentOf(this.#ledger.state, host.id);
    if (agent.worktree && !existsSync(agent.worktree.root))
      throw refusal(
        `its worktree ${agent.worktree.path} is gone. The branch ${agent.worktree.branch} may have its work`,
      );
    if (agent.worktree) return;
    await this.#removals.get(agent.id);
    const root = this.#parentRootOf(agent);
    const worktree = await openWorktree(await this.#around(root), root, this.#placeFor(agent));
    // Even if the run has been stopped meanwhile, so that the worktree is not forgotten.
    this.#ledger.commit([{ type: "worktree_opened", agent: agent.id, worktree }]);
  }

  async merge(
    host: Host,
    admit: (paths: string[]) => Promise<void>,
    mayApply: (paths: string[]) => boolean,
  ): Promise<MergeOutcome> {
    const agent = agentOf(this.#ledger.state, host.id);
    const { worktree } = agent;
    if (!worktree) return "merged";
    const { archive, files } = this.#workspaces;
    const root = this.#parentRootOf(agent);
    const parent = await this.#around(root);
    const work = this.save(agent, worktree);
    work.catch(() => {});
    const expected = runOf(agent).files;
    try {
      for (let tries = 1; ; tries++) {
        const batch: Batch = {
          purpose: "merge",
          root,
          changes: await planMerge({ parent, root, worktree, work, expected, archive }),
        };
        const paths = batch.changes.map(({ path }) => path);
        await admit(paths);
        const make = () =>
          host.signal.aborted || !mayApply(paths) ? null : makeBatch(this.#ledger, this.#workspaces, agent.id, batch);
        const problem = await files.exclusively(placesIn(batch), make, host.signal);
        host.signal.throwIfAborted();
        if (problem === null) return "given up";
        if (!problem) break;
        if (tries === MOST_TRIES) throw refusal(problem);
      }
    } catch (error) {
      if (host.signal.aborted || !(error instanceof FlotillaError) || error.code === "storage") throw error;
      const kept = await work.then(
        () => `The branch ${worktree.branch} keeps its work, as its last commit`,
        () => `Its work is in ${worktree.root}`,
      );
      return { refused: `${error.message.replace(/\.$/, "")}. Nothing was merged. ${kept}` };
    }
    this.#remove(agent);
    return "merged";
  }

  /** Returns the commit. */
  save(agent: Agent, worktree: Worktree): Promise<string> {
    const since = agent.runs
      .slice(agent.runs.findLastIndex(({ isMerged }) => isMerged) + 1)
      .filter(({ isolated }) => isolated);
    const written = since.flatMap(({ files, filesBelow }) => [...files, ...filesBelow]);
    return saveWork(this.repositoryOf(worktree), worktree, `The work of ${labelOf(agent)}`, [...new Set(written)]);
  }

  repositoryOf({ path }: Worktree): Repository {
    return new Repository(path, this.#gitSetup);
  }

  /** Finishes what the session's last owner left half done. */
  async recover(): Promise<void> {
    await recoverBatch(this.#ledger, this.#workspaces);
    const left = existsSync(this.#folder) ? readdirSync(this.#folder) : [];
    if (left.includes("scratch")) await removeFolder(this.#gitSetup.scratch);
    for (const agent of subagentsOf(this.#ledger.state))
      if (!agent.worktree && left.some((name) => name.replace(/\.trash$/, "") === agent.ref)) this.#remove(agent);
  }

  async close(): Promise<void> {
    await Promise.all(this.#removals.values());
  }

  #remove(agent: Agent): void {
    const removal = this.#around(this.#ledger.state.cwd).then((repository) =>
      dropWorktree(repository, this.#placeFor(agent)),
    );
    // What is left is tried again when the session is next opened.
    this.#removals.set(
      agent.id,
      removal.catch(() => {}),
    );
  }

  get #folder(): string {
    return join(realpathSync(this.#ledger.folder), "worktrees");
  }

  get #gitSetup(): Repository["setup"] {
    return { env: this.#workspaces.commandEnv, scratch: join(this.#folder, "scratch") };
  }

  #around(folder: string): Promise<Repository> {
    const known = this.#repositories.get(folder) ?? Repository.around(folder, this.#gitSetup);
    this.#repositories.set(folder, known);
    known.catch(() => this.#repositories.delete(folder));
    return known;
  }

  #placeFor({ ref }: Agent): Pick<Worktree, "path" | "branch"> {
    return { path: join(this.#folder, ref), branch: `flotilla/${this.#ledger.state.sessionId.slice(0, 8)}-${ref}` };
  }

  #parentRootOf(agent: Agent): string {
    return rootOf(this.#ledger.state, runOf(agent).parent ?? agent.id);
  }
}
