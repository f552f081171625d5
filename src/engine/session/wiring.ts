// Joins the engine's parts for one session, and answers what the fleet asks of it.

import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Agent, Definition, Delegation } from "../../protocol/index.ts";
import { messageOf } from "../../util/index.ts";
import { AgentConfigs, environmentNote, type KindRegistry, type ModelRegistry } from "../agents/index.ts";
import { SessionWorktrees } from "../changes/index.ts";
import type { Assignment, Limits, Surroundings } from "../fleet/index.ts";
import { GitHub } from "../github/index.ts";
import type { Role, SessionLedger } from "../journal/index.ts";
import type { AgentConfig, Tool } from "../loop/index.ts";
import type { McpServers } from "../mcp/index.ts";
import { READING, type SandboxPolicy, type SessionPermissions } from "../policy/index.ts";
import { BackgroundSessions } from "../remote/index.ts";
import {
  type Configuration,
  type Instructions,
  limitsOf,
  loadSettings,
  readInstructions,
  type SettingsRequest,
  updateFolderRecord,
} from "../settings/index.ts";
import { toolboxFor } from "../tools/index.ts";
import { Web } from "../web/index.ts";
import {
  describeRepository,
  hasUncommitted,
  isInRepository,
  type Jobs,
  search,
  Workspaces,
} from "../workspace/index.ts";
import { mcpServersOf } from "./mcp.ts";

const MOST_FILES_LISTED = 20_000;

/** All that is settled before a journal is touched. */
export interface Setup {
  request: SettingsRequest;
  configuration: Configuration;
  models: ModelRegistry;
  kinds: KindRegistry;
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
  readonly mcp: McpServers;
  readonly instructions: readonly Instructions[];
  readonly workspaces: Workspaces;
  readonly worktrees: SessionWorktrees;
  readonly #roster: AgentConfigs;
  #git?: string;
  #settingsProblem?: string;

  constructor(setup: Setup, ledger: SessionLedger) {
    const { request, configuration, models, kinds, ownTools } = setup;
    const { cwd } = request;
    const { state } = ledger;
    this.setup = setup;
    this.ledger = ledger;
    this.workspaces = new Workspaces(setup, ledger);
    this.worktrees = new SessionWorktrees(this.workspaces, ledger);
    const { pathsOf, files, jobs, hasSandbox } = this.workspaces;
    this.jobs = jobs;
    const { settings } = configuration;
    this.web = new Web(settings);
    const toolbox = toolboxFor(
      { pathsOf, files, jobs, hasSandbox, web: this.web, github: new GitHub(settings.github) },
      ownTools,
      {
        hasShell: !setup.isConfined,
        startsSessions: setup.isPortable && !state.ownFolder && !state.starter,
      },
    );
    this.mcp = mcpServersOf(this, (tools) => toolbox.workspace.push(...tools));
    this.instructions = readInstructions(
      cwd,
      (path) => this.#mayRead(path),
      (text) => configuration.warnings.push(text),
    );
    const { deny } = this.permissions();
    this.#roster = new AgentConfigs({
      ledger,
      configuration,
      models,
      kinds,
      toolbox,
      instructions: this.instructions,
      deny,
    });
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
    return this.workspaces.allowRules();
  }

  permissions(agent?: string): SessionPermissions {
    return this.workspaces.permissions(agent);
  }

  isAttended(): boolean {
    return this.ledger.broadcast.isAttended;
  }

  sessionModel(): string {
    return this.setup.models.ofSession(this.ledger.state).name;
  }

  fallbackFor(agent: Agent): string | undefined {
    const tried = [...(agent.runs.at(-1)?.formerModels ?? []), this.configFor(agent).model.name];
    return this.setup.models.fallback(tried, this.ledger.state)?.name;
  }

  recallAnswers(models: ReadonlySet<string>): void {
    for (const name of models) this.setup.models.find(name)?.limiter.recallAnswer();
  }

  /** Takes in a corrected key or a newly chosen model. Settings that would leave the session without a model are not taken. */
  reloadModels(): void {
    const { request, models } = this.setup;
    try {
      models.update(loadSettings(request), this.ledger.state);
      this.#settingsProblem = undefined;
      this.ledger.recheck();
    } catch (error) {
      const text = `The settings were not read again, and stay as they were. ${messageOf(error)}`;
      if (text !== this.#settingsProblem) this.ledger.publish({ type: "warning", text });
      this.#settingsProblem = text;
    }
  }

  beginTurn(signal: AbortSignal): Promise<void> | undefined {
    const { cwd } = this.setup.request;
    this.reloadModels();
    if (this.setup.isConfined || !isInRepository(cwd)) return undefined;
    return describeRepository(cwd, this.workspaces.commandEnv, signal).then((git) => {
      this.#git = git;
    });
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
    const paths = [
      ...new Set(delegation.paths?.map((path) => this.workspaces.pathsOf(parent.id).scopeEntry(path).entry)),
    ];
    return { ...this.#roster.assign(parent, delegation, resumed), paths: paths.length > 0 ? paths : undefined };
  }

  configFor(agent: Agent): AgentConfig {
    return this.#roster.configFor(agent);
  }

  environmentNote(agent: Agent): string {
    const { mode, hasSandbox } = this.workspaces;
    const { tools, denied } = this.configFor(agent);
    const isSandboxed =
      hasSandbox && mode === "auto" && tools.some((tool) => tool.runsCommands && !denied.includes(tool));
    return environmentNote(this.ledger.state, agent, { git: this.#git, isSandboxed });
  }

  allowAlways(rules: readonly string[]): void {
    const { home, cwd } = this.setup.request;
    updateFolderRecord(home, cwd, (record) => ({ ...record, allow: [...new Set([...record.allow, ...rules])] }));
  }

  runCheck(
    agent: Agent,
    command: string,
    signal: AbortSignal,
    sandboxPolicy?: SandboxPolicy,
  ): ReturnType<Surroundings["runCheck"]> {
    return this.workspaces.runCheck(agent, command, signal, sandboxPolicy);
  }

  async sandboxWorks(): Promise<boolean> {
    return !(await this.workspaces.sandbox.hindrance());
  }

  hasUncommitted(agent: string, paths: readonly string[]): Promise<boolean> {
    return hasUncommitted(this.workspaces.pathsOf(agent).root, paths, this.workspaces.commandEnv);
  }

  listFiles(signal: AbortSignal): Promise<string[]> {
    const paths = this.workspaces.pathsOf();
    const mayRead = (name: string) => this.#mayRead(name);
    return search({ place: paths.resolve("."), root: paths.root, limit: MOST_FILES_LISTED, mayRead, signal });
  }

  spill(name: string, text: string): string {
    const path = join(this.workspaces.folders.outputFolder, `${name}.txt`);
    mkdirSync(this.workspaces.folders.outputFolder, { recursive: true });
    writeFileSync(path, text);
    return path;
  }

  #mayRead(path: string): boolean {
    const place = this.workspaces.pathsOf().resolve(path);
    return !(place.outside && this.setup.isConfined) && !this.permissions().deny.forPath([READING], place);
  }
}
