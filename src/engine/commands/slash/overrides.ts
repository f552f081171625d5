// Commands that show or change what was chosen for this session.
import {
  type CodeMode,
  EFFORTS,
  labelOf,
  liveSubagents,
  mainOf,
  misuse,
  refusal,
  runOf,
  type SessionOverrides,
  SIZES,
  tokensOf,
} from "../../../protocol/index.ts";
import { counted, formatCount, formatUsd } from "../../../text/index.ts";
import { keywordIn } from "../../../util/index.ts";
import { limitsIn, type SessionServices } from "../../fleet/index.ts";
import { NO_PANES, paneBackendIn } from "../../panes/index.ts";
import { readOverride } from "../../settings/index.ts";
import { SANDBOX_SUMMARY } from "../../workspace/index.ts";
import type { Handlers } from "../context.ts";
import { modelMenu, saveReportedWindow } from "./model-menu.ts";

type Name =
  | "agents set max"
  | `code ${CodeMode | "toggle" | "status"}`
  | "permissions"
  | "model"
  | "mode"
  | "effort"
  | "budget"
  | "teams";

const NEXT_MODE = { off: "plan", plan: "execute", execute: "off" } as const;

const CODE_MODES = {
  off: "Programming mode is off.",
  plan: "Programming mode is plan: every agent is read-only, and the work ends in a plan.",
  execute:
    "Programming mode is execute: from your next message the plan is carried out, its parallel parts by sub-agents.",
};

export const overrideCommands: Handlers<Name> = {
  "agents set max"(services, count) {
    choose(services, { ...readOverride.maxConcurrent(count, "/agents set max"), agentConcurrency: null });
    const { maxConcurrent, maxBackground } = limitsIn(services);
    const capped = maxBackground < maxConcurrent ? `, ${maxBackground} of them in the background (maxBackground)` : "";
    return `Up to ${counted(maxConcurrent, "sub-agent")} now run at once${capped}.`;
  },

  "code plan": (services) => switchCode(services, "plan"),
  "code execute": (services) => switchCode(services, "execute"),
  "code off": (services) => switchCode(services, "off"),
  "code toggle": (services) => switchCode(services, NEXT_MODE[services.ledger.state.choices.code ?? "off"]),
  "code status": (services) => CODE_MODES[services.ledger.state.choices.code ?? "off"],

  async permissions(services, mode?: string) {
    if (mode) choose(services, readOverride.permissions(mode, "/permissions"));
    const list = (title: string, rules: readonly string[]) =>
      `${title}:${rules.map((rule) => `\n  ${rule}`).join("") || " none"}`;
    const { deny, ask, importedAllow } = services.setup.configuration.settings.permissions;
    const sandbox = `Sandbox: ${await describeSandbox(services)}`;
    return [
      `Permission mode: ${services.workspaces.permissions().mode}`,
      list("Allow", services.workspaces.allowRules()),
      ...(importedAllow.length > 0 ? [list("Allow, imported (commands stay in the sandbox)", importedAllow)] : []),
      ...(ask.length > 0 ? [list("Ask", ask)] : []),
      list("Deny", deny),
      sandbox,
    ].join("\n");
  },

  async model(services, name?: string) {
    const { models } = services.setup;
    const { state } = services.ledger;
    const size = keywordIn(SIZES, name ?? "");
    const sized = size && models.resolve(size, state);
    if (sized?.warning) return sized.warning.replace("so it runs on", "so this stays");
    if (name) choose(services, sized ? { model: sized.model.name } : readOverride.model(name, "/model"));
    if (name) await saveReportedWindow(services, models.ofSession(state).name);
    const model = models.ofSession(state);
    const sizes = SIZES.flatMap((each) => {
      const { model: found, warning } = models.resolve(each, state);
      return warning ? [] : `\n  ${each}: ${found.name}`;
    });
    const text = `Model: ${model.name}, with a context of ${formatCount(model.contextWindow)} tokens`;
    return name ? text : { text: text + sizes.join(""), menu: await modelMenu(services) };
  },

  mode(services, mode?: string) {
    if (mode) choose(services, readOverride.mode(mode, "/mode"));
    const delegation = services.workspaces.permissions().manualDelegation ? " You approve each delegation." : "";
    return `Mode: ${services.ledger.state.choices.mode ?? "off"}. Up to ${counted(limitsIn(services).maxConcurrent, "sub-agent")} run at once.${delegation}`;
  },

  effort(services, word?: string) {
    const wish = word && keywordIn([...EFFORTS, "default"], word);
    if (word && !wish) throw misuse("Usage: /effort [low|medium|high|default]");
    if (wish) choose(services, { effort: wish === "default" ? null : wish });
    const { effort, model } = services.agents.configFor(mainOf(services.ledger.state));
    const isIgnored = effort && model.quirks.has("no-reasoning");
    return `Effort: ${effort ?? "the model's own default"}.${isIgnored ? ` ${model.name} takes no such setting.` : ""}`;
  },

  teams(services, word = "status") {
    const { state } = services.ledger;
    const wish = keywordIn(["status", "on", "off"], word);
    if (!wish) throw misuse("Usage: /teams [status|on|off]");
    if (wish === "on" && state.starter) throw refusal("Another session started this one, so it cannot start a team.");
    if (wish !== "status") choose(services, { teams: wish === "on" });
    const teammates = liveSubagents(state).filter((agent) => runOf(agent).session?.pane);
    const atWork = teammates.length > 0 ? ` At work: ${teammates.map((agent) => labelOf(agent)).join(", ")}.` : "";
    if (!state.choices.teams) return `Teams are off: no new pane opens. /teams on tries them.${atWork}`;
    const backend = paneBackendIn(services.setup.request.env);
    return `Teams are on (experimental). ${backend ? `A teammate opens in a pane of ${backend.name}` : `A teammate runs detached: ${NO_PANES}`}.${atWork}`;
  },

  budget(services, amount?: string) {
    if (amount) choose(services, readBudget(amount));
    const { usage, spentUsd } = services.ledger.state;
    const { tokens, usd } = limitsIn(services).budget;
    const accounts = [
      tokens !== null && `${formatCount(tokensOf(usage))} of ${formatCount(tokens)} tokens`,
      usd !== null && `${formatUsd(spentUsd)} of ${formatUsd(usd)}`,
    ].filter(Boolean);
    return accounts.length > 0
      ? `Budget: ${accounts.join(" and ")} spent.`
      : "There is no budget. Set one with /budget 500k or /budget $5.";
  },
};

function choose(services: SessionServices, choices: SessionOverrides): void {
  const { state } = services.ledger;
  services.setup.models.check({ model: state.model, choices: { ...state.choices, ...choices } });
  services.ledger.commit([{ type: "choices_changed", choices }]);
}

async function describeSandbox(services: SessionServices): Promise<string> {
  const { mode, isConfined } = services.workspaces.permissions();
  if (isConfined) return "not used, since this chat has no shell";
  if (mode !== "auto") return `not used in mode ${mode}`;
  const problem = await services.workspaces.sandbox.whyUnavailable();
  return problem ? `none, because ${problem.reason}` : `in force, so ${SANDBOX_SUMMARY}`;
}

function switchCode(services: SessionServices, code: CodeMode): string {
  choose(services, { code });
  return CODE_MODES[code];
}

function readBudget(text: string): SessionOverrides {
  const unit = /\$|\busd\b|(?<=\d)usd|dollars?|tokens?/gi;
  const amount = text
    .replace(unit, "")
    .trim()
    .replace(/^none$/i, "off");
  const [named] = text.match(unit) ?? [];
  if (!named && amount.toLowerCase() === "off") return { budgetTokens: null, budgetUsd: null };
  const inTokens = !named || /^t/i.test(named);
  return inTokens
    ? readOverride.budgetTokens(amount, "/budget (write $5 for USD)")
    : readOverride.budgetUsd(amount, "/budget");
}
