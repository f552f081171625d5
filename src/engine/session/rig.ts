// Joins the engine's parts for one session, and answers what the fleet asks of it.

import { mkdirSync, realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Agent, Definition, Delegation } from "../../protocol/index.ts";
import type { Kit, Tool } from "../agent/index.ts";
import type { Assignment, Limits, Surroundings } from "../fleet/index.ts";
import { GitHub } from "../github/index.ts";
import { hasReadOnlyGit, type Permissions, READING, Rulebook, type SessionPermissions } from "../policy/index.ts";
import {
  type Configuration,
  type Guidance,
  KEY_VARIABLES,
  readFolderRecord,
  readGuidance,
  type SettingsRequest,
  updateFolderRecord,
} from "../settings/index.ts";
import { toolboxFor } from "../tools/index.ts";
import { Web } from "../web/index.ts";
import { Files, hasUncommitted, Jobs, Places, search, wary } from "../workspace/index.ts";
import { BackgroundSessions } from "./background/index.ts";
import type { Kinds } from "./kinds.ts";
import type { SessionLedger } from "./ledger.ts";
import { limitsOf } from "./limits.ts";
import type { ModelBook } from "./model-book.ts";
import { type Role, userHomeOf } from "./options.ts";
import { factsFor } from "./prompts.ts";
import { Roster } from "./roster.ts";

const MOST_FILES_LISTED = 20_000;

/** All that is settled before a journal is touched. */
export interface Setup {
  request: SettingsRequest;
  configuration: Configuration;
  models: ModelBook;
  kinds: Kinds;
  toolNames: readonly string[];
  ownTools: readonly Tool[];
  /** It has no shell, and no file outside the workspace. */
  isConfined: boolean;
  /** It has no part that exists only in this process. */
  isPortable: boolean;
  role?: Role;
}

export class Rig implements Surroundings {
  readonly setup: Setup;
  readonly ledger: SessionLedger;
  readonly jobs: Jobs;
  readonly sessions: BackgroundSessions = new BackgroundSessions(this);
  readonly web: Web;
  readonly guidance: readonly Guidance[];
  readonly #places: Places;
  readonly #roster: Roster;
  readonly #commandEnv: NodeJS.ProcessEnv;
  readonly #folders: Pick<Permissions, "home" | "outputFolder">;
  readonly #folderRules: readonly string[];
  #rulebooks?: Pick<Permissions, "allow" | "deny"> & { grants: number };

  constructor(setup: Setup, ledger: SessionLedger) {
    const { request, configuration, models, kinds, ownTools } = setup;
    const { home, cwd, env } = request;
    const { state } = ledger;
    this.setup = setup;
    this.ledger = ledger;
    this.#folders = { home: realpathSync(home), outputFolder: join(realpathSync(ledger.folder), "output") };
    this.#folderRules = readFolderRecord(home, cwd).allow;
    this.#commandEnv = withoutKeys(setup);
    this.#places = new Places(cwd, userHomeOf(env));
    this.jobs = new Jobs({
      state,
      cwd,
      envFor: (command) => (hasReadOnlyGit(command) ? wary(this.#commandEnv) : this.#commandEnv),
      logFolder: this.#folders.outputFolder,
      commit: (facts) => ledger.commit(facts),
    });
    const { settings } = configuration;
    const workspace = { places: this.#places, files: new Files(join(home, "write.lock")), jobs: this.jobs };
    this.web = new Web(settings);
    const toolbox = toolboxFor({ ...workspace, web: this.web, github: new GitHub(settings.github) }, ownTools, {
      hasShell: !setup.isConfined,
      startsSessions: setup.isPortable && !state.ownFolder && !state.starter,
    });
    this.guidance = readGuidance(
      cwd,
      (path) => this.#mayRead(path),
      (text) => configuration.warnings.push(text),
    );
    this.#roster = new Roster({ ledger, configuration, models, kinds, toolbox, guidance: this.guidance });
  }

  limits(): Limits {
    const { choices, starter } = this.ledger.state;
    const limits = limitsOf(this.setup.configuration, choices, this.setup.request.autoConcurrency);
    if (this.setup.role === "teammate") return { ...limits, personTimeoutMs: null };
    // The starter keeps the time, for whoever it asks.
    return starter
      ? { ...limits, personTimeoutMs: Math.max(limits.personTimeoutMs ?? 0, limits.agentTimeoutMs) }
      : limits;
  }

  allowRules(): string[] {
    return [
      ...new Set([
        ...this.setup.configuration.settings.permissions.allow,
        ...this.#folderRules,
        ...this.ledger.state.grants,
      ]),
    ];
  }

  permissions(): SessionPermissions {
    const { choices, grants } = this.ledger.state;
    const { permissions, subagents } = this.setup.configuration.settings;
    if (this.#rulebooks?.grants !== grants.length) {
      const folders = { workspace: this.#places.root, userHome: this.#places.place("~").real };
      const [allow, deny] = [
        new Rulebook("allow", this.allowRules(), folders),
        new Rulebook("deny", permissions.deny, folders),
      ];
      this.#rulebooks = { allow, deny, grants: grants.length };
    }
    return {
      ...this.#rulebooks,
      ...this.#folders,
      mode: choices.permissions ?? permissions.mode,
      planning: choices.code === "plan",
      manualDelegation: (choices.delegation ?? subagents.mode) === "manual",
      isConfined: this.setup.isConfined,
      disk: this.#places,
    };
  }

  isAttended(): boolean {
    return this.ledger.broadcast.isAttended;
  }

  sessionModel(): string {
    return this.setup.models.ofSession(this.ledger.state.choices).name;
  }

  kindOf(delegation: Delegation): string {
    return this.#roster.kindOf(delegation);
  }

  findKinds(query?: string): string {
    this.setup.kinds.refresh();
    return this.setup.kinds.search(query);
  }

  definitionOf(agent: Agent): Definition {
    return this.#roster.definitionOf(agent);
  }

  assign(parent: Agent, delegation: Delegation, resumed?: Agent): Assignment {
    const paths = [...new Set(delegation.paths?.map((path) => this.#places.scopeEntry(path).entry))];
    return { ...this.#roster.assign(parent, delegation, resumed), paths: paths.length > 0 ? paths : undefined };
  }

  kitFor(agent: Agent): Kit {
    return this.#roster.kitFor(agent);
  }

  factsFor(agent: Agent): string {
    return factsFor(this.ledger.state, agent);
  }

  allowAlways(rules: readonly string[]): void {
    const { home, cwd } = this.setup.request;
    updateFolderRecord(home, cwd, (record) => ({ ...record, allow: [...new Set([...record.allow, ...rules])] }));
  }

  hasUncommitted(paths: readonly string[]): Promise<boolean> {
    return hasUncommitted(this.#places.root, paths, this.#commandEnv);
  }

  listFiles(signal: AbortSignal): Promise<string[]> {
    const places = this.#places;
    const mayRead = (name: string) => this.#mayRead(name);
    return search({ place: places.place("."), root: places.root, limit: MOST_FILES_LISTED, mayRead, signal });
  }

  spill(name: string, text: string): string {
    const path = join(this.#folders.outputFolder, `${name}.txt`);
    mkdirSync(this.#folders.outputFolder, { recursive: true });
    writeFileSync(path, text);
    return path;
  }

  #mayRead(path: string): boolean {
    const place = this.#places.place(path);
    return !(place.outside && this.setup.isConfined) && !this.permissions().deny.forPlace([READING], place);
  }
}

/** A provider's key is left out whatever the variable that holds it is called. */
function withoutKeys({ request, configuration }: Setup): NodeJS.ProcessEnv {
  const { search, telegram } = configuration.settings;
  const keys = [
    ...configuration.providers.values(),
    search,
    { apiKey: telegram.token ?? request.env.TELEGRAM_BOT_TOKEN },
  ].flatMap(({ apiKey }) => apiKey || []);
  // A short one is a placeholder such as "lm-studio", which may well be part of PATH.
  const holdsKey = (value = "") => keys.some((key) => (key.length >= 20 ? value.includes(key) : value.trim() === key));
  return Object.fromEntries(
    Object.entries(request.env).filter(([name, value]) => !KEY_VARIABLES.includes(name) && !holdsKey(value)),
  );
}
