// The folders that a session's agents work in, its own and their worktrees, with the rules that hold in each.
import { existsSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Agent, isolatorOf, type PermissionMode, rootOf } from "../../protocol/index.ts";
import { attempt } from "../../util/index.ts";
import { type Ledger, workspaceKey } from "../journal/index.ts";
import {
  hasReadOnlyGit,
  type Permissions,
  type RuleSets,
  restrictsReading,
  ruleSetsOf,
  type SandboxPolicy,
  scriptsIn,
  unreadableBelow,
} from "../policy/index.ts";
import { Sandbox } from "../sandbox/index.ts";
import {
  type Configuration,
  filesWithKeys,
  type Provider,
  readFolderRecord,
  type SettingsRequest,
  type SkillRegistry,
  updateFolderRecord,
  userHomeOf,
} from "../settings/index.ts";
import { type BlobStore, blobsOf } from "./blob-store.ts";
import type { CommandEnd } from "./command.ts";
import { withoutKeys } from "./command-env.ts";
import { environmentIn, worktreesOf } from "./dependencies/index.ts";
import { Files } from "./files.ts";
import { refusingBareRepositories } from "./git.ts";
import { Jobs } from "./jobs.ts";
import { PathResolver } from "./paths.ts";
import { search } from "./search.ts";
import type { Borrowed } from "./snapshots/repository.ts";
import { removeFolder, SnapshotStore } from "./snapshots/store.ts";
import { CommandWatcher } from "./snapshots/watcher.ts";

const CHECK_TIMEOUT_MS = 10 * 60_000;
const CHECK_OUTPUT_SHOWN = 6000;

const MAX_FILES_LISTED = 20_000;

export const SANDBOX_SUMMARY = "commands run unasked, write only to the workspace, and ask for each host";

export const sandboxOf = (request: SettingsRequest, { settings }: Configuration): Sandbox =>
  new Sandbox({
    isOn: settings.permissions.sandbox,
    workspace: request.cwd,
    path: request.env.PATH,
    secrets() {
      const disk = new PathResolver(request.cwd, userHomeOf(request.env));
      const ofCluster = [settings.workers.store, request.env.TEMPORAL_TLS_CLIENT_KEY_PATH];
      return [
        ...(request.configFile ? filesWithKeys(request) : []),
        ...ofCluster.flatMap((path) => (path ? disk.resolve(path).real : [])),
      ];
    },
  });

export interface WorkspaceSetup {
  request: SettingsRequest;
  configuration: Configuration;
  /** Its providers are those of the latest settings. */
  models: { readonly providers: ReadonlyMap<string, Provider> };
  skills: SkillRegistry;
  /** The session has no shell, and no file outside the workspace. */
  isConfined: boolean;
  /** On a worker, the workspace is a folder of another machine. Its files are borrowed, if the agent needs any. */
  worker?: { borrowed?: Borrowed };
}

export class Workspaces {
  readonly files: Files;
  readonly jobs: Jobs;
  readonly sandbox: Sandbox;
  readonly blobs: BlobStore;
  readonly watcher: CommandWatcher;
  readonly #home: string;
  readonly #setup: WorkspaceSetup;
  readonly #ledger: Ledger;
  #snapshots?: Promise<SnapshotStore>;
  readonly #folderRules: readonly string[];
  /** By root. */
  readonly #ruleSets = new Map<string, RuleSets & { key: string }>();
  #hookScripts?: string[];

  constructor(setup: WorkspaceSetup, ledger: Ledger) {
    const { home, cwd } = setup.request;
    this.#setup = setup;
    this.#ledger = ledger;
    this.#folderRules = setup.worker ? [] : readFolderRecord(home, cwd).allow;
    this.#home = realpathSync(home);
    this.blobs = blobsOf(ledger.folder);
    this.files = new Files(join(home, "write.lock"), this.blobs);
    this.sandbox = sandboxOf(setup.request, setup.configuration);
    const userHome = attempt(() => realpathSync(userHomeOf(setup.request.env))) ?? "";
    const { blobs, pathsOf, snapshots } = this;
    this.watcher = new CommandWatcher({ ledger, blobs, userHome, pathsOf, store: snapshots });
    this.jobs = new Jobs({
      watcher: this.watcher,
      state: ledger.state,
      envFor: (command, agent) =>
        hasReadOnlyGit(command) ? refusingBareRepositories(this.commandEnvOf(agent)) : this.commandEnvOf(agent),
      wrap: (command, sandboxPolicy, agent) => this.sandbox.wrap(command, sandboxPolicy, this.commandEnvOf(agent).PATH),
      logFolder: ledger.outputFolder,
      commit: (events) => ledger.commit(events),
    });
  }

  /** Those of the workspace or the worktree that the agent works in. */
  readonly pathsOf = (agent?: string): PathResolver => {
    const { cwd, env } = this.#setup.request;
    return new PathResolver(this.#rootOf(agent), userHomeOf(env), cwd);
  };

  /** Nothing is made before a command or a worktree needs it. */
  readonly snapshots = (): Promise<SnapshotStore> => {
    const { cwd: workspace } = this.#setup.request;
    const denialsIn = (root: string, top: string) => unreadableBelow(top, this.#ruleSetsIn(root));
    const env = () => this.commandEnv;
    this.#snapshots ??= SnapshotStore.open({
      folder: this.#snapshotFolder,
      workspace,
      home: this.#home,
      borrowed: this.#setup.worker?.borrowed,
      env,
      denialsIn,
    });
    this.#snapshots.catch(() => (this.#snapshots = undefined));
    return this.#snapshots;
  };

  /** Once no command runs, only workflows and unmerged worktrees need snapshots. Undo has its own copies. */
  async discardSnapshots(): Promise<void> {
    const { agents, jobs } = this.#ledger.state;
    const isNeeded =
      Object.values(agents).some(({ worktree, workflow }) => worktree ?? workflow) ||
      Object.values(jobs).some(({ end }) => !end);
    if (!isNeeded && existsSync(this.#snapshotFolder)) await removeFolder(this.#snapshotFolder);
  }

  get #snapshotFolder(): string {
    return join(dirname(this.#ledger.outputFolder), "snapshots", workspaceKey(this.#setup.request.cwd));
  }

  get commandEnv(): NodeJS.ProcessEnv {
    const { request, configuration, models } = this.#setup;
    return withoutKeys(request.env, configuration, models.providers.values());
  }

  /** In a worktree, what pointed into the parent's checkout points into the worktree. */
  commandEnvOf(agent: string): NodeJS.ProcessEnv {
    return environmentIn(worktreesOf(this.#ledger.state, agent), this.commandEnv);
  }

  get worktreeSettings(): Configuration["settings"]["worktree"] {
    return this.#setup.configuration.settings.worktree;
  }

  get mode(): PermissionMode {
    return this.#ledger.state.choices.permissions ?? this.#setup.configuration.settings.permissions.mode;
  }

  get hasSandbox(): boolean {
    return this.sandbox.mayWork;
  }

  allowRules(): string[] {
    const { allow } = this.#setup.configuration.settings.permissions;
    return [...new Set([...allow, ...this.#folderRules, ...this.#ledger.state.grants])];
  }

  allowAlways(rules: readonly string[]): void {
    const { home, cwd } = this.#setup.request;
    updateFolderRecord(home, cwd, (record) => ({ ...record, allow: [...new Set([...record.allow, ...rules])] }));
  }

  /** Whether a file of the session's own workspace may be shown or read unasked, outside any call. */
  mayRead(name: string): boolean {
    const path = this.pathsOf().resolve(name);
    return !(path.outside && this.#setup.isConfined) && !restrictsReading(this.permissions(), path);
  }

  listFiles(signal: AbortSignal): Promise<string[]> {
    const paths = this.pathsOf();
    const mayRead = (name: string) => this.mayRead(name);
    return search({ resolved: paths.resolve("."), root: paths.root, limit: MAX_FILES_LISTED, mayRead, signal });
  }

  /** What holds for all who work where that agent does, or with none in the session's own workspace. */
  permissions(agent?: string): Permissions {
    const { choices } = this.#ledger.state;
    const { subagents } = this.#setup.configuration.settings;
    const worktree = agent === undefined ? undefined : isolatorOf(this.#ledger.state, agent)?.worktree;
    const { allow, allowInSandbox, ask, deny, disk } = this.#ruleSetsIn(this.#rootOf(agent));
    this.#hookScripts ??= this.#findHookScripts();
    return {
      allow,
      allowInSandbox,
      ask,
      deny,
      disk,
      approved: [],
      definitions: [],
      hookScripts: this.#hookScripts,
      skillFolders: this.#skillFolders,
      home: this.#home,
      worktreeFolders: worktree
        ? [worktree.path, this.#snapshotFolder, this.#setup.worker?.borrowed?.objects ?? []].flat()
        : [],
      outputFolder: this.#ledger.outputFolder,
      mode: this.mode,
      planning: choices.code === "plan",
      manualDelegation: (choices.delegation ?? subagents.mode) === "manual",
      isConfined: this.#setup.isConfined,
      hasSandbox: this.hasSandbox,
    };
  }

  /** For a worktree that is removed, since a map may have any number of them. */
  forget(root: string): void {
    this.#ruleSets.delete(root);
    this.watcher.forget(root);
  }

  /** As they would be with what a skill allows. */
  ruleSetsWith(agent: string, allowed: readonly string[]): RuleSets {
    return this.#makeRuleSets(this.#rootOf(agent), allowed);
  }

  runCheck(
    { id: agent }: Agent,
    command: string,
    signal: AbortSignal,
    sandboxPolicy?: SandboxPolicy,
  ): Promise<{ end: CommandEnd; output: string }> {
    return this.jobs.capture(
      { agent, command, timeoutMs: CHECK_TIMEOUT_MS, sandboxPolicy },
      signal,
      CHECK_OUTPUT_SHOWN,
    );
  }

  readonly #skillFolders = (): readonly string[] => this.#setup.skills.folders;

  #rootOf(agent?: string): string {
    const { state } = this.#ledger;
    const root = agent === undefined ? state.cwd : rootOf(state, agent);
    // A session that is moving to another computer has its new services before its state says so.
    return root === state.cwd ? this.#setup.request.cwd : root;
  }

  #ruleSetsIn(root: string): RuleSets {
    // On a worker, which rules allow depends on the mode.
    const { grants, turn } = this.#ledger.state;
    const key = `${grants.length} ${turn.grants} ${this.mode} ${this.hasSandbox}`;
    const known = this.#ruleSets.get(root);
    if (known?.key === key) return known;
    const made = this.#makeRuleSets(root, []);
    this.#ruleSets.set(root, { ...made, key });
    return made;
  }

  #makeRuleSets(root: string, allowed: readonly string[]): RuleSets {
    const { request, configuration } = this.#setup;
    const rules = configuration.settings.permissions;
    const importedAllow = [...rules.importedAllow, ...(this.#ledger.state.turn.grants ?? []), ...allowed];
    return ruleSetsOf(
      { ...rules, allow: this.allowRules(), importedAllow },
      { disk: new PathResolver(root, userHomeOf(request.env)), workspace: request.cwd, hasSandbox: this.hasSandbox },
    );
  }

  #findHookScripts(): string[] {
    const { request, configuration } = this.#setup;
    const paths = new PathResolver(request.cwd, userHomeOf(request.env));
    return configuration.settings.hooks.flatMap(({ command, projectFolder = request.cwd }) =>
      scriptsIn(paths, command, projectFolder),
    );
  }
}
