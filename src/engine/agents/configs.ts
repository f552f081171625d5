// What each agent of a session works with at this moment: its definition, model, prompt and tools.

import { type Agent, agentOf, type Definition, isLive, mainOf, runOf } from "../../protocol/index.ts";
import { messageOf } from "../../util/index.ts";
import type { Ledger } from "../journal/index.ts";
import { type AgentConfig, buildConfig, type Tool } from "../loop/index.ts";
import type { Model } from "../models/index.ts";
import { DELEGATING, type Effects } from "../policy/index.ts";
import { DEFAULT_KIND, type Instructions, loadSettings, ORCHESTRATOR, readInstructions } from "../settings/index.ts";
import { describeRepository, isInRepository, type WorkspaceSetup, type Workspaces } from "../workspace/index.ts";
import { folderInstructions } from "./folder-instructions.ts";
import type { KindRegistry } from "./kinds.ts";
import type { ModelRegistry } from "./model-registry.ts";
import { environmentNote, fitInstructions, schemaNote, systemPrompt } from "./prompts.ts";
import { type AgentProfile, mayDelegate, type Toolbox, toolsFor } from "./toolbox.ts";

export interface AgentSetup extends WorkspaceSetup {
  models: ModelRegistry;
  kinds: KindRegistry;
  /** In place of those in the workspace. */
  instructions?: readonly Instructions[];
}

export class AgentConfigs {
  readonly setup: AgentSetup;
  readonly ledger: Ledger;
  readonly instructions: readonly Instructions[];
  readonly #workspaces: Workspaces;
  readonly #makeToolbox: () => Toolbox;
  readonly #configs = new WeakMap<Definition, Map<string, AgentConfig>>();
  #toolbox?: Toolbox;
  #git?: string;
  #settingsProblem?: string;

  /** The toolbox is made on first use, since the tools that delegate need the fleet, which needs this. */
  constructor(setup: AgentSetup, ledger: Ledger, workspaces: Workspaces, makeToolbox: () => Toolbox) {
    this.setup = setup;
    this.ledger = ledger;
    this.#workspaces = workspaces;
    this.#makeToolbox = makeToolbox;
    this.instructions =
      setup.instructions ??
      readInstructions({
        cwd: setup.request.cwd,
        imports: setup.configuration.settings.imports,
        mayRead: (path) => workspaces.mayRead(path),
        warn: (text) => setup.configuration.warnings.push(text),
      });
  }

  get toolbox(): Toolbox {
    this.#toolbox ??= this.#makeToolbox();
    return this.#toolbox;
  }

  /** The tool whose rules hold for every command. A session with no computer has none. */
  get shell(): Tool | undefined {
    return this.toolbox.workspace.find(({ runsCommands }) => runsCommands);
  }

  get sessionModel(): Model {
    return this.setup.models.ofSession(this.ledger.state);
  }

  definitionOf({ id, kind, runs, item }: Agent): Definition {
    const { ledger, setup } = this;
    if (item) return this.definitionOf(agentOf(ledger.state, item.map));
    if (runs[0]?.session) return this.definitionOf(mainOf(ledger.state));
    return ledger.contextOf(id).definition ?? (kind === ORCHESTRATOR.name ? ORCHESTRATOR : setup.kinds.get(kind));
  }

  profileOf(agent: Agent): AgentProfile {
    const { depth, tools, map, item } = agent;
    return { definition: this.definitionOf(agent), depth, tools, isItem: Boolean(map ?? item) };
  }

  configFor(agent: Agent): AgentConfig {
    const followsSession = agent.id === this.ledger.state.mainId && !(isLive(agent) && runOf(agent).formerModels);
    const model = followsSession ? this.sessionModel : this.setup.models.inUse(runOf(agent).model);
    return this.configOn(this.profileOf(agent), model);
  }

  configOn(profile: AgentProfile, model: Model): AgentConfig {
    const configs = this.#configs.get(profile.definition) ?? new Map<string, AgentConfig>();
    // The toolbox grows once, when the MCP servers have started.
    const key = [
      profile.depth,
      profile.tools,
      profile.isItem,
      model.name,
      this.setup.kinds.promptList,
      this.setup.skills.promptList,
      this.toolbox.workspace.length,
      this.ledger.state.choices.effort,
    ].join(" ");
    const known = configs.get(key);
    // A model is connected anew when its provider's settings change.
    const config = known?.model === model ? known : this.#build(profile, model);
    this.#configs.set(profile.definition, configs.set(key, config));
    return config;
  }

  fallbackFor(agent: Agent): string | undefined {
    const tried = [...(agent.runs.at(-1)?.formerModels ?? []), this.configFor(agent).model.name];
    return this.setup.models.fallback(tried, this.ledger.state)?.name;
  }

  environmentNote(agent: Agent): string {
    if (this.definitionOf(agent).bare) return schemaNote(agent);
    const { mode, hasSandbox } = this.#workspaces;
    const { tools, denied } = this.configFor(agent);
    const isSandboxed =
      hasSandbox && mode === "auto" && tools.some((tool) => tool.runsCommands && !denied.includes(tool));
    return environmentNote(this.ledger.state, agent, { git: this.#git, isSandboxed });
  }

  /** Of the folders that a call has worked in, those that the agent does not have yet. */
  instructionsFor(agent: Agent, effects: Effects): Instructions[] {
    const { ledger, instructions, setup } = this;
    const { imports } = setup.configuration.settings;
    const found = folderInstructions({ ledger, workspaces: this.#workspaces, imports }, agent, effects);
    if (found.length === 0) return found;
    const fresh = found.filter(({ name }) => !instructions.some((given) => given.name === name));
    return fitInstructions(fresh, this.configFor(agent).model.contextWindow);
  }

  /** Takes in a corrected key or a newly chosen model. Settings that would leave the session without a model are not taken. */
  reloadModels(): void {
    const { request, models } = this.setup;
    try {
      models.update(loadSettings(request), this.ledger.state);
      this.#settingsProblem = undefined;
      this.ledger.waiters.recheck();
    } catch (error) {
      const text = `The settings were not read again, and stay as they were. ${messageOf(error)}`;
      if (text !== this.#settingsProblem) this.ledger.publish({ type: "warning", text });
      this.#settingsProblem = text;
    }
  }

  /** Reads again what may have changed since the main agent's last turn. */
  async beginTurn(signal: AbortSignal): Promise<void> {
    const { request, isConfined } = this.setup;
    this.reloadModels();
    if (!isConfined && isInRepository(request.cwd))
      this.#git = await describeRepository(request.cwd, this.#workspaces.commandEnv, signal);
  }

  #build(profile: AgentProfile, model: Model): AgentConfig {
    const { configuration, kinds, skills } = this.setup;
    const { subagents, agents, effort } = configuration.settings;
    const { definition, depth } = profile;
    const { effort: chosen } = this.ledger.state.choices;
    const delegates = subagents.enabled && depth < subagents.maxDepth && mayDelegate(profile, this.toolbox);
    const leadsFleet = definition.name === ORCHESTRATOR.name;
    // With no fleet to lead, the orchestrator's prompt would only mislead.
    const { prompt } = leadsFleet && !delegates ? kinds.get(DEFAULT_KIND) : definition;
    const delegation = delegates ? { kinds: kinds.promptList, maxPerTurn: subagents.maxPerTurn } : undefined;
    const instructions = fitInstructions(this.instructions, model.contextWindow);
    const tools = toolsFor(profile, this.toolbox, { delegates, hasSkills: skills.promptList !== "" });
    const { deny } = this.#workspaces.permissions();
    const usesSkills = tools.some((tool) => tool === this.toolbox.useSkill && !deny.forSubject(tool.name));
    return buildConfig({
      model,
      system: definition.bare
        ? prompt
        : systemPrompt(
            { prompt, isSubAgent: depth > 0, leadsFleet, delegation, skills: usesSkills ? skills.promptList : "" },
            instructions,
          ),
      tools,
      denied: tools.filter(
        (tool) => deny.forSubject(tool.name) || (tool === this.toolbox.mapTask && deny.forSubject(DELEGATING)),
      ),
      effort: (depth === 0 && chosen) || (agents[definition.name]?.effort ?? definition.effort ?? chosen ?? effort),
      inactivityMs: subagents.inactivityTimeout,
      outageTimeoutMs: subagents.outageTimeout,
      readImage: (hash) => this.#workspaces.blobs.read(hash),
    });
  }
}
