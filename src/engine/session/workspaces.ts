// The folders that a session's agents work in, its own and their worktrees, with the rules that hold in each.
import { realpathSync } from "node:fs";
import { join } from "node:path";
import { type Agent, type Confinement, type PermissionMode, rootOf } from "../../protocol/index.ts";
import type { Surroundings } from "../fleet/index.ts";
import { hasReadOnlyGit, type Permissions, Rulebook, type SessionPermissions } from "../policy/index.ts";
import type { Sandbox } from "../sandbox/index.ts";
import { readFolderRecord } from "../settings/index.ts";
import { Archive, Files, Jobs, Places, refusingBareRepositories, type Workspace } from "../workspace/index.ts";
import { withoutKeys } from "./command-env.ts";
import type { SessionLedger } from "./ledger.ts";
import { userHomeOf } from "./options.ts";
import type { Setup } from "./rig.ts";
import { sandboxOf } from "./sandboxing.ts";

const CHECK_TIMEOUT_MS = 10 * 60_000;
const CHECK_OUTPUT_SHOWN = 6000;

export class Workspaces implements Workspace {
  readonly files: Files;
  readonly jobs: Jobs;
  readonly sandbox: Sandbox;
  readonly archive: Archive;
  readonly folders: Pick<Permissions, "home" | "outputFolder">;
  readonly #setup: Setup;
  readonly #ledger: SessionLedger;
  readonly #folderRules: readonly string[];
  /** By root. */
  readonly #rulebooks = new Map<string, Pick<Permissions, "allow" | "deny" | "disk"> & { grants: number }>();

  constructor(setup: Setup, ledger: SessionLedger) {
    const { home, cwd } = setup.request;
    this.#setup = setup;
    this.#ledger = ledger;
    this.#folderRules = readFolderRecord(home, cwd).allow;
    this.folders = { home: realpathSync(home), outputFolder: join(realpathSync(ledger.folder), "output") };
    this.archive = new Archive(join(ledger.folder, "versions"));
    this.files = new Files(join(home, "write.lock"), this.archive);
    this.sandbox = sandboxOf(setup.request, setup.configuration);
    this.jobs = new Jobs({
      state: ledger.state,
      envFor: (command) => (hasReadOnlyGit(command) ? refusingBareRepositories(this.commandEnv) : this.commandEnv),
      enclose: (command, confinement) => this.sandbox.enclose(command, confinement),
      logFolder: this.folders.outputFolder,
      commit: (facts) => ledger.commit(facts),
    });
  }

  readonly placesOf = (agent?: string): Places => {
    const { cwd, env } = this.#setup.request;
    return new Places(this.#rootOf(agent), userHomeOf(env), cwd);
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
    const { allow, deny, disk } = this.#rulebooksIn(this.#rootOf(agent));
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
    confinement?: Confinement,
  ): ReturnType<Surroundings["runCheck"]> {
    const request = { agent, command, background: false, timeoutMs: CHECK_TIMEOUT_MS, confinement };
    const { id, end } = await this.jobs.run(request, signal);
    return { end, output: this.jobs.read(id, undefined, CHECK_OUTPUT_SHOWN) };
  }

  #rootOf(agent?: string): string {
    const { state } = this.#ledger;
    const root = agent === undefined ? state.cwd : rootOf(state, agent);
    // A session that is moving to another computer has its new rig before its state says so.
    return root === state.cwd ? this.#setup.request.cwd : root;
  }

  #rulebooksIn(root: string): Pick<Permissions, "allow" | "deny" | "disk"> {
    const grants = this.#ledger.state.grants.length;
    const known = this.#rulebooks.get(root);
    if (known?.grants === grants) return known;
    const { request, configuration } = this.#setup;
    const disk = new Places(root, userHomeOf(request.env));
    const folders = { workspace: root, userHome: disk.place("~").real };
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
      allow: new Rulebook("allow", this.allowRules(), folders),
      deny: new Rulebook(
        "deny",
        [...new Set([...deny, ...(root === request.cwd ? [] : inCopy), ...inOriginal])],
        folders,
      ),
      disk,
      grants,
    };
    this.#rulebooks.set(root, made);
    return made;
  }
}
