// What an agent of each kind gets: its prompt, tools and model.

import {
  type Agent,
  type Definition,
  type Delegation,
  findAgent,
  isLive,
  mainOf,
  refusal,
  runOf,
  SIZES,
} from "../../protocol/index.ts";
import { keywordIn } from "../../util/index.ts";
import { type Assignment, checkPriced } from "../fleet/index.ts";
import { type AgentConfig, buildConfig, type Ledger, type Tool } from "../loop/index.ts";
import type { Model } from "../models/index.ts";
import { namesTool, type RuleSet } from "../policy/index.ts";
import { budgetOf, type Configuration, DEFAULT_KIND, type Instructions, ORCHESTRATOR } from "../settings/index.ts";
import type { Toolbox } from "../tools/index.ts";
import { checkFits } from "./fit.ts";
import type { KindRegistry } from "./kinds.ts";
import type { ModelRegistry } from "./model-registry.ts";
import { fitInstructions, systemPrompt } from "./prompts.ts";

const MODE_SIZES = { standard: undefined, fast: "small", max: "large" } as const;

/** All that decides an agent's kit, besides its model. */
type Member = Pick<Agent, "depth" | "tools"> & { definition: Definition };

interface RosterParts {
  ledger: Ledger;
  configuration: Configuration;
  models: ModelRegistry;
  kinds: KindRegistry;
  toolbox: Toolbox;
  instructions: readonly Instructions[];
  deny: RuleSet;
}

export class AgentConfigs {
  readonly #parts: RosterParts;
  readonly #kits = new WeakMap<Definition, Map<string, AgentConfig>>();

  constructor(parts: RosterParts) {
    this.#parts = parts;
  }

  kindOf({ agent, resume }: Delegation): string {
    const { ledger, kinds } = this.#parts;
    if (resume) return findAgent(ledger.state, resume).kind;
    return agent?.trim() ? (kinds.find(agent)?.name ?? agent.trim().toLowerCase()) : DEFAULT_KIND;
  }

  definitionOf({ id, kind, runs }: Agent): Definition {
    const { ledger, kinds } = this.#parts;
    if (runs[0]?.session) return this.definitionOf(mainOf(ledger.state));
    return ledger.contextOf(id).definition ?? (kind === ORCHESTRATOR.name ? ORCHESTRATOR : kinds.get(kind));
  }

  configFor(agent: Agent): AgentConfig {
    const { ledger, models } = this.#parts;
    const followsSession = agent.id === ledger.state.mainId && !(isLive(agent) && runOf(agent).formerModels);
    return this.#kit(
      this.#memberOf(agent),
      followsSession ? models.ofSession(ledger.state) : models.inUse(runOf(agent).model),
    );
  }

  assign(parent: Agent, delegation: Delegation, resumed?: Agent): Omit<Assignment, "paths"> {
    const { ledger, configuration, kinds, toolbox } = this.#parts;
    const { choices } = ledger.state;
    const { subagents } = configuration.settings;
    if (!subagents.enabled || subagents.maxDepth === 0)
      throw refusal("Sub-agents are switched off (subagents.enabled, or maxDepth: 0).");
    kinds.refresh();
    const definition = resumed
      ? (kinds.find(resumed.kind) ?? this.definitionOf(resumed))
      : kinds.get(this.kindOf(delegation));
    const { depth, tools } = resumed ?? { depth: parent.depth + 1, tools: handedOnBy(this.#memberOf(parent), toolbox) };
    const { model, warning } = this.#chooseModel(parent, definition, delegation.model?.trim(), resumed);
    checkPriced(model, budgetOf(configuration, choices).usd);
    if (delegation.task)
      checkFits(delegation.task + (delegation.context ?? ""), this.#kit({ definition, depth, tools }, model));

    const reach = definition.depths?.[delegation.depth ?? (choices.mode === "max" ? "deep" : "shallow")];
    const lacking = toolsOf({ definition }, toolbox).filter(
      ({ name }) => definition.tools && tools?.includes(name) === false,
    );
    const lack = lacking.length > 0 && `It lacks ${lacking.map(({ name }) => name).join(", ")}, as its parent does.`;
    const isPinned = resumed && ledger.contextOf(resumed.id).definition === definition;
    return {
      kind: definition.name,
      depth,
      tools,
      definition: definition.file && !isPinned ? definition : undefined,
      model: model.name,
      warning: [warning, lack].filter(Boolean).join(" ") || undefined,
      maxSteps: delegation.maxSteps ?? reach?.maxSteps ?? definition.maxSteps ?? subagents.maxSteps,
      maxPages: reach?.maxPages,
    };
  }

  #chooseModel(
    parent: Agent,
    definition: Definition,
    asked: string | undefined,
    resumed?: Agent,
  ): { model: Model; warning?: string } {
    const { ledger, models, configuration } = this.#parts;
    const { state } = ledger;
    const { mode } = state.choices;
    if (asked && !keywordIn([...SIZES, "inherit"], asked)) return { model: models.get(asked) };
    // A resumed agent keeps its model, and so its cache, unless the model may be why it failed.
    const last = resumed && !asked ? runOf(resumed) : undefined;
    const former = last?.formerModels?.[0] ?? last?.model ?? "";
    // After an outage it follows the session, if it did before.
    const wasChosen = last?.outage && !mainOf(state).runs.some(({ model }) => model === former);
    const kept = last && (last.status !== "failed" || wasChosen) && models.find(former);
    if (kept) return { model: kept };
    const wanted =
      asked || configuration.settings.agents[definition.name]?.model || definition.model || (mode && MODE_SIZES[mode]);
    return wanted && !keywordIn(["inherit"], wanted)
      ? models.resolve(wanted, state)
      : { model: this.configFor(parent).model };
  }

  #memberOf(agent: Agent): Member {
    return { definition: this.definitionOf(agent), depth: agent.depth, tools: agent.tools };
  }

  #kit(member: Member, model: Model): AgentConfig {
    const kits = this.#kits.get(member.definition) ?? new Map<string, AgentConfig>();
    const { kinds, toolbox } = this.#parts;
    // The toolbox grows once, when the MCP servers have started.
    const key = [member.depth, member.tools, model.name, kinds.roster, toolbox.workspace.length].join(" ");
    const known = kits.get(key);
    // A model is connected anew when its provider's settings change.
    const config = known?.model === model ? known : this.#assemble(member, model);
    this.#kits.set(member.definition, kits.set(key, config));
    return config;
  }

  #assemble(member: Member, model: Model): AgentConfig {
    const { configuration, kinds, toolbox, instructions, deny } = this.#parts;
    const { subagents, agents, effort } = configuration.settings;
    const { name, leaf, without = [] } = member.definition;
    const isSubAgent = member.depth > 0;
    const isBarred = (leaf && isSubAgent) || without.includes("delegate_task");
    const delegates = subagents.enabled && member.depth < subagents.maxDepth && !isBarred;
    const leadsFleet = name === ORCHESTRATOR.name;
    // With no fleet to lead, the orchestrator's prompt would only mislead.
    const { prompt } = leadsFleet && !delegates ? kinds.get(DEFAULT_KIND) : member.definition;
    const roster = delegates ? { kinds: kinds.roster, maxPerTurn: subagents.maxPerTurn } : undefined;
    const tools = [
      ...toolsOf(member, toolbox),
      ...(delegates ? toolbox.delegation : []),
      ...(delegates && !isSubAgent && toolbox.startSession && !without.includes("start_session")
        ? [toolbox.startSession]
        : []),
      ...(delegates || isSubAgent ? [toolbox.sendMessage] : []),
      ...(without.includes("ask_user") ? [] : [toolbox.askUser]),
    ];
    return buildConfig({
      model,
      system: systemPrompt(
        { prompt, isSubAgent, leadsFleet, roster },
        fitInstructions(instructions, model.contextWindow),
      ),
      tools,
      denied: tools.filter((tool) => deny.forSubject(tool.name)),
      effort: agents[name]?.effort ?? member.definition.effort ?? effort,
      inactivityMs: subagents.inactivityTimeout,
    });
  }
}

/** Its tools for the work itself, as opposed to those for talking to others. */
function toolsOf({ definition, tools: inherited }: Omit<Member, "depth">, { workspace, special }: Toolbox): Tool[] {
  const { tools: listed, without = [] } = definition;
  const has = (list: readonly string[], tool: string) => list.some((name) => namesTool(name, tool));
  return [...workspace, ...(listed ? special.map(({ tool }) => tool) : [])].filter(
    ({ name }) => [listed, inherited].every((list) => !list || has(list, name)) && !has(without, name),
  );
}

/** The tools that a parent's sub-agents may have. Undefined stands for all. */
function handedOnBy(parent: Member, toolbox: Toolbox): string[] | undefined {
  const own = toolsOf(parent, toolbox).map(({ name }) => name);
  if (toolbox.workspace.every(({ name }) => own.includes(name))) return undefined;
  return [...new Set([...own, ...toolbox.special.flatMap(({ tool, like }) => (own.includes(like) ? tool.name : []))])];
}
