// The life of an agent's worktree: opened as its run starts, merged as it completes, and removed only then.

import { existsSync, readdirSync, realpathSync } from "node:fs";
import { join } from "node:path";
import pLimit from "p-limit";
import {
  type Agent,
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
import { shortId } from "../../text/index.ts";
import type { Ledger } from "../journal/index.ts";
import type { RunContext } from "../loop/index.ts";
import {
  checkOnCourse,
  commitWork,
  dropWorktree,
  ignoredIn,
  installedOnlyIn,
  isInRepository,
  keepOnBranch,
  leftoversIn,
  openWorktree,
  planMerge,
  Repository,
  removeFolder,
  type Workspaces,
  withoutDependencies,
} from "../workspace/index.ts";
import { makeBatch, pathsIn, recoverBatch } from "./batches.ts";
import { dependenciesFor, setUpWorktree, whyInstall } from "./worktree-setup.ts";

/** Others may keep changing a file between the plan and the lock. */
const MAX_TRIES = 8;

export class Worktrees {
  readonly #workspaces: Workspaces;
  readonly #ledger: Ledger;
  /** By a folder within each. */
  readonly #repositories = new Map<string, Promise<Repository>>();
  /** Siblings would otherwise spoil one another's plans. */
  readonly #oneMergeAtATime = pLimit(1);
  /** By agent. */
  readonly #removals = new Map<string, Promise<unknown>>();

  constructor(workspaces: Workspaces, ledger: Ledger) {
    this.#workspaces = workspaces;
    this.#ledger = ledger;
  }

  /** Throws unless this parent's sub-agents can have one. */
  checkPossible(parent: Agent): void {
    const { state } = this.#ledger;
    const root = rootOf(state, parent.id);
    if (isConfined(state) || !isInRepository(root))
      throw refusal(`A worktree needs git, and ${root} is not in a git repository. Use paths instead.`);
    if (state.choices.code === "plan")
      throw refusal("Plan mode is on, so nothing is changed, and there is no need of a worktree.");
  }

  async open(run: RunContext): Promise<void> {
    await this.#make(run);
    await setUpWorktree(run, this.#workspaces, (worktree) => ignoredIn(this.repositoryOf(worktree)));
  }

  async #make(run: RunContext): Promise<void> {
    const { agent } = run;
    if (agent.worktree && !existsSync(agent.worktree.root))
      throw refusal(`its worktree ${agent.worktree.path} is gone. Give the task to a new agent`);
    if (agent.worktree) return;
    await this.#removals.get(agent.id);
    const root = this.#parentRootOf(agent);
    const parent = await this.#repositoryAt(root);
    const [worktree, ignored] = await Promise.all([
      openWorktree(parent, root, this.#placeFor(agent)),
      ignoredIn(parent),
    ]);
    worktree.dependencies = await dependenciesFor(run, this.#workspaces, worktree, parent.top, ignored).catch(
      (error) => {
        this.#remove(agent);
        throw error;
      },
    );
    // Even if the run has been stopped meanwhile, so that the worktree is not forgotten.
    this.#ledger.commit([{ type: "worktree_opened", agent: agent.id, worktree }]);
  }

  /**
   * `mayApply` is asked at the very last moment. If it says no, this resolves with the paths, and has changed nothing.
   * It rejects if there is no merging, or if `mayApply` throws, and says where the work is kept.
   */
  async merge({ agent, signal }: RunContext, mayApply: (paths: string[]) => boolean): Promise<string[] | undefined> {
    const { worktree } = agent;
    if (!worktree) return undefined;
    const { blobs, files } = this.#workspaces;
    const root = this.#parentRootOf(agent);
    const [parent, own] = [await this.#repositoryAt(root), this.repositoryOf(worktree)];
    const work = Promise.all([this.commit(agent, worktree), checkOnCourse(own, worktree)]).then(([commit]) => commit);
    const leftovers = leftoversIn(own);
    const installed = leftovers.then((ignored) => installedOnlyIn(worktree, ignored));
    for (const early of [work, leftovers, installed]) early.catch(() => {});

    const planAndMake = async (tries: number): Promise<string[] | undefined> => {
      const changes = await planMerge({ parent, root, worktree, work, expected: runOf(agent).files, blobs });
      const paths = changes.map(({ path }) => path);
      const merged = paths.map((path) => join(worktree.root, path));
      const names = withoutDependencies(worktree, await leftovers).filter(
        (name) => !merged.includes(join(worktree.path, name)),
      );
      const folder = join(this.#folder, `ignored-${agent.ref}-${runOf(agent).number}`);
      const batch: Batch = {
        purpose: "merge",
        root,
        changes,
        leftOut: names.length > 0 ? { names, folder } : undefined,
        whyInstall: whyInstall(changes, await installed, blobs),
      };
      const make = () =>
        !signal.aborted && mayApply(paths) ? makeBatch(this.#ledger, this.#workspaces, agent.id, batch) : null;
      const problem = await files.exclusively(pathsIn(batch), make, signal);
      if (problem === null) return paths;
      if (problem && tries === MAX_TRIES) throw refusal(problem);
      return problem ? planAndMake(tries + 1) : undefined;
    };
    try {
      const heldUp = await this.#oneMergeAtATime(() => planAndMake(1));
      if (!heldUp) this.#remove(agent);
      return heldUp;
    } catch (error) {
      if (signal.aborted || !(error instanceof FlotillaError) || error.code === "storage") throw error;
      const kept = await work
        .then((commit) => keepOnBranch(own, worktree, commit))
        .then(
          () => `The branch ${worktree.branch} keeps its work, as its last commit`,
          () => `Its work is in ${worktree.root}`,
        );
      throw refusal(`${error.message.replace(/\.$/, "")}. Nothing was merged. ${kept}`);
    }
  }

  /** A commit of its work so far, on no branch. */
  commit(agent: Agent, worktree: Worktree): Promise<string> {
    const since = agent.runs
      .slice(agent.runs.findLastIndex(({ isMerged }) => isMerged) + 1)
      .filter(({ isolated }) => isolated);
    const written = since.flatMap(({ files, filesBelow }) => [...files, ...filesBelow]);
    return commitWork(this.repositoryOf(worktree), worktree, `The work of ${labelOf(agent)}`, [...new Set(written)]);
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
    const { leftOut } = agent.runs.findLast(({ isMerged }) => isMerged) ?? {};
    const removal = this.#repositoryAt(this.#ledger.state.cwd).then((repository) =>
      dropWorktree(repository, this.#placeFor(agent), leftOut),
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

  #repositoryAt(folder: string): Promise<Repository> {
    const known = this.#repositories.get(folder) ?? Repository.containing(folder, this.#gitSetup);
    this.#repositories.set(folder, known);
    known.catch(() => this.#repositories.delete(folder));
    return known;
  }

  #placeFor({ ref }: Agent): Pick<Worktree, "path" | "branch"> {
    return { path: join(this.#folder, ref), branch: `flotilla/${shortId(this.#ledger.state.sessionId)}-${ref}` };
  }

  #parentRootOf(agent: Agent): string {
    return rootOf(this.#ledger.state, runOf(agent).parent ?? agent.id);
  }
}
