// What an agent of each kind gets: its prompt, tools and model.

import {
  type Agent,
  type Delegation,
  type FleetState,
  findAgent,
  keywordIn,
  misuse,
  refusal,
  runOf,
  SIZES,
} from "../../protocol/index.ts";
import { assembleKit, type Kit, type Model, type Tool } from "../agent/index.ts";
import { type Assignment, checkPriced } from "../fleet/index.ts";
import { type Configuration, DEFAULT_KIND, type Definition, ORCHESTRATOR } from "../settings/index.ts";
import { namesIn, type Toolbox } from "../tools/index.ts";
import { checkFits } from "./fit.ts";
import { definitionIn } from "./kinds.ts";
import { budgetOf } from "./limits.ts";
import type { ModelBook } from "./model-book.ts";
import { systemPrompt } from "./prompts.ts";

const MODE_SIZES = { standard: undefined, fast: "small", max: "large" } as const;

type Member = Pick<Agent, "kind" | "depth" | "tools">;

export interface RosterParts {
  state: FleetState;
  configuration: Configuration;
  models: ModelBook;
  definitions: readonly Definition[];
  toolbox: Toolbox;
}

export class Roster {
  readonly #parts: RosterParts;
  readonly #kits = new Map<string, Kit>();

  constructor(parts: RosterParts) {
    this.#parts = parts;
    const known = namesIn(parts.toolbox);
    for (const { name, tools } of parts.definitions) {
      const unknown = tools?.find((tool) => !known.includes(tool));
      if (unknown)
        throw misuse(
          `The agent ${name} lists a tool that does not exist: ${unknown}. The tools are: ${known.join(", ")}.`,
        );
    }
  }

  kindOf({ agent, resume }: Delegation): string {
    return resume ? findAgent(this.#parts.state, resume).kind : agent?.trim().toLowerCase() || DEFAULT_KIND;
  }

  kitFor(agent: Agent): Kit {
    const { state, models } = this.#parts;
    return this.#kit(
      agent,
      agent.id === state.mainId ? models.ofSession(state.choices) : models.get(runOf(agent).model),
    );
  }

  assign(parent: Agent, delegation: Delegation, resumed?: Agent): Omit<Assignment, "paths"> {
    const { state, configuration, definitions } = this.#parts;
    const { subagents } = configuration.settings;
    if (!subagents.enabled || subagents.maxDepth === 0)
      throw refusal("Sub-agents are switched off (subagents.enabled, or maxDepth: 0).");
    const definition = resumed ? this.#definitionOf(resumed) : definitionIn(definitions, this.kindOf(delegation));
    const inherited = this.#workspaceTools(parent).map(({ name }) => name);
    const isNarrowed = inherited.length < this.#parts.toolbox.workspace.length;
    const member: Member = resumed ?? {
      kind: definition.name,
      depth: parent.depth + 1,
      tools: isNarrowed ? inherited : undefined,
    };
    const { model, warning } = this.#chooseModel(parent, definition, delegation.model?.trim(), resumed);
    checkPriced(model, budgetOf(configuration, state.choices).usd);
    if (delegation.task) checkFits(delegation.task + (delegation.context ?? ""), this.#kit(member, model));
    const maxSteps = delegation.maxSteps ?? definition.maxSteps ?? subagents.maxSteps;
    return { kind: member.kind, depth: member.depth, tools: member.tools, model: model.name, warning, maxSteps };
  }

  #chooseModel(
    parent: Agent,
    definition: Definition,
    asked: string | undefined,
    resumed?: Agent,
  ): { model: Model; warning?: string } {
    const { state, models, configuration } = this.#parts;
    const { mode } = state.choices;
    if (asked && !keywordIn([...SIZES, "inherit"], asked)) return { model: models.get(asked) };
    // A resumed agent keeps its model, and so its cache, unless the model may be why it failed.
    const kept = resumed && !asked && runOf(resumed).status !== "failed" && models.find(runOf(resumed).model);
    if (kept) return { model: kept };
    const wanted =
      asked || configuration.settings.agents[definition.name]?.model || definition.model || (mode && MODE_SIZES[mode]);
    return wanted && !keywordIn(["inherit"], wanted)
      ? models.resolve(wanted, state.choices)
      : { model: this.kitFor(parent).model };
  }

  #definitionOf({ kind }: Member): Definition {
    return kind === ORCHESTRATOR.name ? ORCHESTRATOR : definitionIn(this.#parts.definitions, kind);
  }

  #workspaceTools(member: Member): Tool[] {
    const lists = [member.tools, this.#definitionOf(member).tools];
    return this.#parts.toolbox.workspace.filter(({ name }) => lists.every((list) => list?.includes(name) ?? true));
  }

  #kit(member: Member, model: Model): Kit {
    const key = JSON.stringify([member.kind, member.depth, member.tools, model.name]);
    const kit = this.#kits.get(key) ?? this.#assemble(member, model);
    this.#kits.set(key, kit);
    return kit;
  }

  #assemble(member: Member, model: Model): Kit {
    const { configuration, definitions, toolbox } = this.#parts;
    const { subagents, agents, effort } = configuration.settings;
    const delegates = subagents.enabled && member.depth < subagents.maxDepth;
    const isSubAgent = member.depth > 0;
    const leadsFleet = member.kind === ORCHESTRATOR.name;
    // With no fleet to lead, the orchestrator's prompt would only mislead.
    const definition = leadsFleet && !delegates ? definitionIn(definitions, DEFAULT_KIND) : this.#definitionOf(member);
    return assembleKit({
      model,
      system: systemPrompt({ definition, isSubAgent, leadsFleet, roster: delegates ? definitions : undefined }),
      tools: [
        ...this.#workspaceTools(member),
        ...(delegates ? toolbox.delegation : []),
        ...(delegates || isSubAgent ? [toolbox.sendMessage] : []),
        toolbox.askUser,
      ],
      effort: agents[member.kind]?.effort ?? effort,
      inactivityMs: subagents.inactivityTimeout,
    });
  }
}
