// The life of an agent's worktree: opened as its run starts, merged as it completes, and removed only then.

import { existsSync, readdirSync, realpathSync } from "node:fs";
import { join, relative } from "node:path";
import pLimit from "p-limit";
import {
  type Agent,
  type Dependencies,
  isConfined,
  isRecoverable,
  labelOf,
  type NewEvent,
  refusal,
  rootOf,
  runOf,
  type Worktree,
} from "../../protocol/index.ts";
import { firstFew, oneLine, shortId } from "../../text/index.ts";
import { type Ledger, noteTo } from "../journal/index.ts";
import type { RunContext } from "../loop/index.ts";
import {
  Conflict,
  checkWork,
  commitBase,
  dropWorktree,
  isInRepository,
  isProvided,
  keepOnBranch,
  type Merge,
  mergeTrees,
  openWorktree,
  restoreWorktree,
  switchTo,
  treeOfWork,
  unlinkWorktree,
  type Workspaces,
  withBothSides,
} from "../workspace/index.ts";
import { type LeftBehind, type MayApply, makeMerge } from "./merging.ts";
import { findLeftBehind } from "./worktree-leftovers.ts";
import { dependenciesFor, setUpWorktree } from "./worktree-setup.ts";

const MAX_NAMED = 30;

/** Work from another machine: the commit that it began at, its files, and the workspace's place within those. */
export interface RemoteWork {
  base: string;
  tree: string;
  prefix: string;
}

export class Worktrees {
  readonly #workspaces: Workspaces;
  readonly #ledger: Ledger;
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
    await setUpWorktree(run, this.#workspaces, (worktree) => this.#ignoredIn(worktree));
  }

  async #make(run: RunContext): Promise<void> {
    const { agent } = run;
    if (agent.worktree) return this.#reopen(agent, agent.worktree);
    await this.#removals.get(agent.id);
    const root = this.#parentRootOf(agent);
    const store = await this.#workspaces.snapshots();
    const parent = await store.scannerOf(root);
    // The scanner lists what is ignored after its snapshot, while the worktree is checked out.
    const [worktree, ignored] = await Promise.all([
      openWorktree(store, parent, root, this.#placeFor(agent)),
      parent.ignored(),
    ]);
    worktree.dependencies = await dependenciesFor(run, this.#workspaces, worktree, parent.top, ignored).catch(
      (error) => {
        this.#remove(agent, worktree.root);
        throw error;
      },
    );
    // Even if the run has been stopped meanwhile, so that the worktree is not forgotten.
    this.#ledger.commit([
      { type: "worktree_opened", agent: agent.id, worktree: { ...worktree, seq: this.#ledger.state.seq } },
    ]);
  }

  /**
   * `mayApply` is asked at the very last moment. If it says no, this resolves with the paths, and has changed nothing.
   * It rejects if the work cannot be merged, or if `mayApply` throws, and says where the work is kept.
   */
  async merge(run: RunContext, mayApply: MayApply): Promise<string[] | undefined> {
    const { agent, signal } = run;
    const { worktree } = agent;
    if (!worktree) return undefined;
    const folder = join(this.#folder, `ignored-${agent.ref}-${runOf(agent).number}`);
    const root = this.#parentRootOf(agent);
    const store = await this.#workspaces.snapshots();
    const work = checkWork(store, worktree, this.treeOf(worktree));
    const ignored = work.then(() => this.#ignoredIn(worktree));
    const leftBehind = findLeftBehind(worktree, { ignored, written: this.#writtenIn(worktree), folder });
    // The merge may fail before it asks for this.
    leftBehind.catch(() => {});
    try {
      const heldUp = await this.#mergeInTurn(run, { store, root, worktree, work }, mayApply, () => leftBehind);
      if (!heldUp) this.#remove(agent, worktree.root);
      return heldUp;
    } catch (error) {
      if (signal.aborted || !isRecoverable(error)) throw error;
      const isConflict = error instanceof Conflict;
      const conflicts = [...new Set([...(worktree.conflicts ?? []), ...(isConflict ? error.paths : [])])];
      if (isConflict) this.#update(agent, { ...worktree, conflicts, isBehind: true });
      const kept = (await this.keep(agent))
        ? `The branch ${worktree.branch} keeps its work, as its last commit`
        : `Its work is in ${worktree.root}`;
      const wayOut = isConflict
        ? `. A resume gives it the parent's side with conflict markers, to resolve:\n${error.lines}`
        : "";
      throw refusal(`${error.message.replace(/\.$/, "")}. Nothing was merged. ${kept}${wayOut}`);
    }
  }

  /** The same for work that a worker has done. It gets a worktree here only if it cannot be merged. */
  async mergeRemote(run: RunContext, work: RemoteWork, mayApply: MayApply): Promise<string[] | undefined> {
    const { agent } = run;
    if (!agent.worktree) {
      const [store, root] = [await this.#workspaces.snapshots(), this.#parentRootOf(agent)];
      try {
        return await this.#mergeInTurn(
          run,
          { store, root, worktree: work, work: Promise.resolve(work.tree) },
          mayApply,
        );
      } catch (error) {
        if (run.signal.aborted || !isRecoverable(error)) throw error;
      }
    }
    await this.restore(agent, work);
    return this.merge(run, mayApply);
  }

  /** Puts work from another machine into the agent's worktree, which is made if it has none. */
  async restore(agent: Agent, work: RemoteWork, dependenciesOf?: (worktree: Worktree) => Dependencies): Promise<void> {
    const store = await this.#workspaces.snapshots();
    if (agent.worktree) return this.#switchTo(agent.worktree, work.tree);
    await this.#removals.get(agent.id);
    const place = this.#placeFor(agent);
    const made = await restoreWorktree(store, { ...place, root: join(place.path, work.prefix) }, work);
    const worktree = { ...made, dependencies: dependenciesOf?.(made), seq: this.#ledger.state.seq };
    this.#ledger.commit([{ type: "worktree_opened", agent: agent.id, worktree }]);
  }

  /** Makes an agent's worktree ready to be sent to a worker, and returns the trees of its base and its work. */
  async treesToSend(agent: Agent): Promise<{ base: string; tree: string } | undefined> {
    if (agent.worktree) await this.#reopen(agent, agent.worktree);
    const { worktree } = agent;
    if (!worktree) return undefined;
    const { git } = await this.#workspaces.snapshots();
    return { base: await git.run(["rev-parse", `${worktree.base}^{tree}`]), tree: await this.treeOf(worktree) };
  }

  /** Rejects if the worktree's snapshot is not a true picture of the agent's work. */
  async check(worktree: Worktree): Promise<void> {
    await checkWork(await this.#workspaces.snapshots(), worktree, this.treeOf(worktree));
  }

  #mergeInTurn(run: RunContext, merge: Merge, mayApply: MayApply, leftBehind?: () => Promise<LeftBehind>) {
    return this.#oneMergeAtATime(() => makeMerge(run, this.#workspaces, { merge, mayApply, leftBehind }));
  }

  /** The tree of its work so far. */
  async treeOf(worktree: Worktree): Promise<string> {
    // What a file tool wrote is work even if git ignores it. What a command made is not.
    const written = this.#writtenIn(worktree).filter((name) => !isProvided(worktree, name));
    return treeOfWork(await this.#workspaces.snapshots(), worktree, written);
  }

  /** By file tools and merges, from its root. */
  #writtenIn(worktree: Worktree): string[] {
    const { state } = this.#ledger;
    const written = this.#ledger.queries
      .eventsAfter(worktree.seq ?? 0, ["files_changed", "batch_began"])
      .flatMap((event) => {
        if (event.type === "batch_began") return event.batch.root === worktree.root ? event.batch.changes : [];
        return event.type === "files_changed" && rootOf(state, event.agent) === worktree.root ? event.changes : [];
      });
    return [...new Set(written.map(({ path }) => path))];
  }

  /** Puts unmerged work on a branch of the user's repository. False if there is none, or that fails: the worktree has it all the same. */
  async keep(agent: Agent): Promise<boolean> {
    const { worktree } = agent;
    if (!worktree) return false;
    const message = `The work of ${labelOf(agent)}`;
    return Promise.all([this.#workspaces.snapshots(), this.treeOf(worktree)])
      .then(([store, work]) => keepOnBranch(store, worktree, work, message))
      .catch(() => false);
  }

  /** Removes the merged worktrees that the session's last owner left behind. */
  recover(): void {
    const left = existsSync(this.#folder) ? readdirSync(this.#folder) : [];
    for (const agent of Object.values(this.#ledger.state.agents))
      if (!agent.worktree && left.some((name) => name.replace(/\.trash$/, "") === agent.ref)) this.#remove(agent);
  }

  /** Resolves once the agent's worktree is gone, if it has been merged. */
  async removed({ id }: Agent): Promise<void> {
    await this.#removals.get(id);
    this.#removals.delete(id);
  }

  async close(): Promise<void> {
    await Promise.all(this.#removals.values());
  }

  async #reopen(agent: Agent, { root, path }: Worktree): Promise<void> {
    if (!existsSync(root)) throw refusal(`its worktree ${path} is gone. Give the task to a new agent`);
    await this.#oneMergeAtATime(() => this.#catchUp(agent));
  }

  /** After a conflict: brings the parent's present files into the worktree, with markers where the two sides clash. */
  async #catchUp(agent: Agent): Promise<void> {
    const store = await this.#workspaces.snapshots();
    if (agent.worktree?.isBehind) {
      const { worktree } = agent;
      const merge = { store, root: this.#parentRootOf(agent), worktree, work: this.treeOf(worktree) };
      const { present, merged, conflicts } = await withBothSides(merge, await mergeTrees(merge));
      const base = await commitBase(store, present);
      const names = conflicts.map((path) => oneLine(relative(worktree.root, join(worktree.path, path)), 200));
      const task = `These files conflict: ${firstFew(names, MAX_NAMED)}. Read each, and resolve its markers (<<<<<<< parent, =======, >>>>>>> agent). One without markers is binary, or one side deleted it: it is as your parent has it, and yours is beside it as <name>~agent, to move or delete.`;
      const note = `Your worktree now has your parent's present files, together with your work. ${names.length > 0 ? task : "Nothing conflicts any more."} The merge is tried again when you report.`;
      const all = [...new Set([...(worktree.conflicts ?? []), ...conflicts])];
      this.#update(agent, { ...worktree, base, conflicts: all, isBehind: false, nextTree: merged }, [
        noteTo(agent.id, note),
      ]);
    }
    // It is journaled first, so that a crash in the middle is finished, and not merged a second time.
    const { nextTree } = agent.worktree ?? {};
    if (!agent.worktree || !nextTree) return;
    await this.#switchTo(agent.worktree, nextTree);
    this.#update(agent, { ...agent.worktree, nextTree: undefined });
  }

  async #switchTo(worktree: Worktree, tree: string): Promise<void> {
    const store = await this.#workspaces.snapshots();
    await unlinkWorktree(store, worktree);
    const scanner = await store.scannerOf(worktree.root);
    await scanner.take();
    await switchTo(scanner, { ...worktree, tree });
    await scanner.repository?.git.run(["reset", "--quiet"]);
  }

  async #ignoredIn({ root }: Worktree): Promise<string[]> {
    const scanner = await (await this.#workspaces.snapshots()).scannerOf(root);
    return (await scanner.ignored()).filter((name) => !/(^|\/)__pycache__\//.test(name));
  }

  #update({ id }: Agent, worktree: Worktree, more: readonly NewEvent[] = []): void {
    this.#ledger.commit([{ type: "worktree_changed", agent: id, worktree }, ...more]);
  }

  #remove(agent: Agent, root = ""): void {
    const { leftOut } = agent.runs.findLast(({ isMerged }) => isMerged) ?? {};
    this.#workspaces.forget(root);
    const removal = this.#workspaces
      .snapshots()
      .then((store) => dropWorktree(store, { ...this.#placeFor(agent), root }, leftOut));
    // What is left is tried again when the session is next opened.
    this.#removals.set(
      agent.id,
      removal.catch(() => {}),
    );
  }

  get #folder(): string {
    return join(realpathSync(this.#ledger.folder), "worktrees");
  }

  #placeFor({ ref }: Agent): Pick<Worktree, "path" | "branch"> {
    return { path: join(this.#folder, ref), branch: `flotilla/${shortId(this.#ledger.state.sessionId)}-${ref}` };
  }

  #parentRootOf(agent: Agent): string {
    return rootOf(this.#ledger.state, runOf(agent).parent ?? agent.id);
  }
}
