// The folders that a session's agents work in, its own and their worktrees, with the rules that hold in each.
import { realpathSync } from "node:fs";
import { join } from "node:path";
import { type Agent, type PermissionMode, rootOf } from "../../protocol/index.ts";
import type { Surroundings } from "../fleet/index.ts";
import type { SessionLedger } from "../journal/index.ts";
import {
  hasReadOnlyGit,
  type Permissions,
  RuleSet,
  type SandboxPolicy,
  type SessionPermissions,
} from "../policy/index.ts";
import type { Sandbox } from "../sandbox/index.ts";
import { type Setup, sandboxOf, withoutKeys } from "../session/index.ts";
import { readFolderRecord, userHomeOf } from "../settings/index.ts";
import { BlobStore } from "./blob-store.ts";
import { Files } from "./files.ts";
import { refusingBareRepositories } from "./git.ts";
import type { Workspace } from "./index.ts";
import { Jobs } from "./jobs.ts";
import { PathResolver } from "./paths.ts";

const CHECK_TIMEOUT_MS = 10 * 60_000;
const CHECK_OUTPUT_SHOWN = 6000;

export class Workspaces implements Workspace {
  readonly files: Files;
  readonly jobs: Jobs;
  readonly sandbox: Sandbox;
  readonly blobs: BlobStore;
  readonly folders: Pick<Permissions, "home" | "outputFolder">;
  readonly #setup: Setup;
  readonly #ledger: SessionLedger;
  readonly #folderRules: readonly string[];
  /** By root. */
  readonly #ruleSets = new Map<string, Pick<Permissions, "allow" | "deny" | "disk"> & { grants: number }>();

  constructor(setup: Setup, ledger: SessionLedger) {
    const { home, cwd } = setup.request;
    this.#setup = setup;
    this.#ledger = ledger;
    this.#folderRules = readFolderRecord(home, cwd).allow;
    this.folders = { home: realpathSync(home), outputFolder: join(realpathSync(ledger.folder), "output") };
    this.blobs = new BlobStore(join(ledger.folder, "versions"));
    this.files = new Files(join(home, "write.lock"), this.blobs);
    this.sandbox = sandboxOf(setup.request, setup.configuration);
    this.jobs = new Jobs({
      state: ledger.state,
      envFor: (command) => (hasReadOnlyGit(command) ? refusingBareRepositories(this.commandEnv) : this.commandEnv),
      enclose: (command, sandboxPolicy) => this.sandbox.enclose(command, sandboxPolicy),
      logFolder: this.folders.outputFolder,
      commit: (events) => ledger.commit(events),
    });
  }

  readonly pathsOf = (agent?: string): PathResolver => {
    const { cwd, env } = this.#setup.request;
    return new PathResolver(this.#rootOf(agent), userHomeOf(env), cwd);
  };

  get commandEnv(): NodeJS.ProcessEnv {
    return withoutKeys(this.#setup);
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

  /** With no agent, those of the session's own workspace. */
  permissions(agent?: string): SessionPermissions {
    const { choices } = this.#ledger.state;
    const { subagents } = this.#setup.configuration.settings;
    const { allow, deny, disk } = this.#ruleSetsIn(this.#rootOf(agent));
    return {
      allow,
      deny,
      disk,
      home: this.folders.home,
      outputFolder: this.folders.outputFolder,
      mode: this.mode,
      planning: choices.code === "plan",
      manualDelegation: (choices.delegation ?? subagents.mode) === "manual",
      isConfined: this.#setup.isConfined,
      hasSandbox: this.hasSandbox,
    };
  }

  async runCheck(
    { id: agent }: Agent,
    command: string,
    signal: AbortSignal,
    sandboxPolicy?: SandboxPolicy,
  ): ReturnType<Surroundings["runCheck"]> {
    const request = { agent, command, background: false, timeoutMs: CHECK_TIMEOUT_MS, confinement: sandboxPolicy };
    const { id, end } = await this.jobs.run(request, signal);
    return { end, output: this.jobs.read(id, undefined, CHECK_OUTPUT_SHOWN) };
  }

  #rootOf(agent?: string): string {
    const { state } = this.#ledger;
    const root = agent === undefined ? state.cwd : rootOf(state, agent);
    // A session that is moving to another computer has its new rig before its state says so.
    return root === state.cwd ? this.#setup.request.cwd : root;
  }

  #ruleSetsIn(root: string): Pick<Permissions, "allow" | "deny" | "disk"> {
    const grants = this.#ledger.state.grants.length;
    const known = this.#ruleSets.get(root);
    if (known?.grants === grants) return known;
    const { request, configuration } = this.#setup;
    const disk = new PathResolver(root, userHomeOf(request.env));
    const folders = { workspace: root, userHome: disk.resolve("~").real };
    const { deny } = configuration.settings.permissions;
    // What is denied in the workspace is denied in its copy too, however the rule spells it.
    const inCopy = deny.map((rule) =>
      rule.replace("(~/", () => `(${folders.userHome}/`).replace(`(${request.cwd}/`, "(./"),
    );
    const inOriginal =
      root === request.cwd
        ? []
        : deny.map((rule) => rule.replace(/\((?![/~])(.*\/)?/, (_, folder = "**/") => `(${request.cwd}/${folder}`));
    const made = {
      allow: new RuleSet("allow", this.allowRules(), folders),
      deny: new RuleSet(
        "deny",
        [...new Set([...deny, ...(root === request.cwd ? [] : inCopy), ...inOriginal])],
        folders,
      ),
      disk,
      grants,
    };
    this.#ruleSets.set(root, made);
    return made;
  }
}
