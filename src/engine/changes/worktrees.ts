// The life of an agent's worktree: opened as its run starts, merged as it completes, and removed only then.

import { existsSync, readdirSync, realpathSync } from "node:fs";
import { join, relative } from "node:path";
import pLimit from "p-limit";
import {
  type Agent,
  type Batch,
  FlotillaError,
  isConfined,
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
  installedOnlyIn,
  isInRepository,
  isProvided,
  keepOnBranch,
  mergeTrees,
  openWorktree,
  planMerge,
  sortLeftovers,
  switchTo,
  treeOfWork,
  unlinkWorktree,
  type Workspaces,
  withBothSides,
  withoutDependencies,
} from "../workspace/index.ts";

import { makeBatch, pathsIn } from "./batches.ts";
import { dependenciesFor, setUpWorktree, whyInstall } from "./worktree-setup.ts";

/** Others may keep changing a file between the plan and the lock. */
const MAX_TRIES = 8;
const MAX_NAMED = 30;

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
    if (agent.worktree && !existsSync(agent.worktree.root))
      throw refusal(`its worktree ${agent.worktree.path} is gone. Give the task to a new agent`);
    if (agent.worktree) return this.#oneMergeAtATime(() => this.#catchUp(agent));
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
   * It rejects if there is no merging, or if `mayApply` throws, and says where the work is kept.
   */
  async merge({ agent, signal }: RunContext, mayApply: (paths: string[]) => boolean): Promise<string[] | undefined> {
    const { worktree } = agent;
    if (!worktree) return undefined;
    const { blobs, files } = this.#workspaces;
    const root = this.#parentRootOf(agent);
    const store = await this.#workspaces.snapshots();
    const work = checkWork(store, worktree, this.treeOf(worktree));
    const ignored = work.then(() => this.#ignoredIn(worktree));
    // An edit to a copy of the user's ignored files is set aside, like a new one.
    const edited = this.#writtenIn(worktree)
      .filter((name) => isProvided(worktree, name))
      .map((name) => relative(worktree.path, join(worktree.root, name)));
    const leftovers = ignored.then((names) =>
      sortLeftovers(worktree, [...withoutDependencies(worktree, names), ...edited]),
    );
    const installed = ignored.then((names) => installedOnlyIn(worktree, names));
    for (const early of [leftovers, installed]) early.catch(() => {});

    const planAndMake = async (tries: number): Promise<string[] | undefined> => {
      const changes = await planMerge({ store, root, worktree, work }, blobs);
      const paths = changes.map(({ path }) => path);
      const { names, dropped } = await leftovers;
      const folder = join(this.#folder, `ignored-${agent.ref}-${runOf(agent).number}`);
      const leftOut = names.length + dropped.length > 0 ? { names, dropped, folder } : undefined;
      const batch: Batch = {
        purpose: "merge",
        root,
        changes,
        leftOut,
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
      if (!heldUp) this.#remove(agent, worktree.root);
      return heldUp;
    } catch (error) {
      if (signal.aborted || !(error instanceof FlotillaError) || error.code === "storage") throw error;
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
    const { root, branch, base } = agent.worktree;
    await unlinkWorktree(store, agent.worktree);
    const scanner = await store.scannerOf(root);
    await scanner.take();
    await switchTo(scanner, { tree: nextTree, branch, base });
    await scanner.repository?.git.run(["reset", "--quiet"]);
    this.#update(agent, { ...agent.worktree, nextTree: undefined });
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
