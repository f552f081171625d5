// Who takes a delegated task, and with what.
import {
  type Agent,
  type Definition,
  type Delegation,
  findAgent,
  mainOf,
  refusal,
  runOf,
  SIZES,
} from "../../protocol/index.ts";
import { keywordIn } from "../../util/index.ts";
import { checkFits } from "../loop/index.ts";
import type { Model } from "../models/index.ts";
import { budgetOf, DEFAULT_KIND } from "../settings/index.ts";
import type { AgentConfigs } from "./configs.ts";
import { checkPriced } from "./model-registry.ts";
import { handedOnBy, workToolsOf } from "./toolbox.ts";

const MODE_SIZES = { standard: undefined, fast: "small", max: "large" } as const;

export interface Assignment {
  kind: string;
  depth: number;
  tools?: string[];
  model: string;
  warning?: string;
  maxSteps: number;
  maxPages?: number;
  /** One that is from a file, and that the agent does not have yet. */
  definition?: Definition;
}

export function kindOf({ ledger, setup: { kinds } }: AgentConfigs, { agent, resume }: Delegation): string {
  if (resume) return findAgent(ledger.state, resume).kind;
  return agent?.trim() ? (kinds.find(agent)?.name ?? agent.trim().toLowerCase()) : DEFAULT_KIND;
}

/** Throws if the kind, the model or the size of the brief will not do. */
export function assign(agents: AgentConfigs, parent: Agent, delegation: Delegation, resumed?: Agent): Assignment {
  const { ledger, toolbox } = agents;
  const { configuration, kinds } = agents.setup;
  const { choices } = ledger.state;
  const { subagents } = configuration.settings;
  if (!subagents.enabled || subagents.maxDepth === 0)
    throw refusal("Sub-agents are switched off (subagents.enabled, or maxDepth: 0).");
  kinds.refresh();
  const definition = resumed
    ? (kinds.find(resumed.kind) ?? agents.definitionOf(resumed))
    : kinds.get(kindOf(agents, delegation));
  const { depth, tools } = resumed ?? { depth: parent.depth + 1, tools: handedOnBy(agents.profileOf(parent), toolbox) };
  const { model, warning } = chooseModel(agents, parent, definition, delegation.model?.trim(), resumed);
  checkPriced(model, budgetOf(configuration, choices).usd);
  if (delegation.task)
    checkFits(delegation.task + (delegation.context ?? ""), agents.configOn({ definition, depth, tools }, model));

  const reach = definition.depths?.[delegation.depth ?? (choices.mode === "max" ? "deep" : "shallow")];
  const lacking = workToolsOf({ definition }, toolbox).filter(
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
    maxSteps: delegation.maxSteps ?? definition.maxSteps ?? reach?.maxSteps ?? subagents.maxSteps,
    maxPages: reach?.maxPages,
  };
}

function chooseModel(
  agents: AgentConfigs,
  parent: Agent,
  definition: Definition,
  asked: string | undefined,
  resumed?: Agent,
): { model: Model; warning?: string } {
  const { models, configuration } = agents.setup;
  const { state } = agents.ledger;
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
    : { model: agents.configFor(parent).model };
}
