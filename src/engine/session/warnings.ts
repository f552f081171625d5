// What is worth a word when a session opens, though it does not stop it.

import {
  type Choices,
  counted,
  didYouMean,
  formatCount,
  isMcpName,
  isOnServer,
  parseRule,
} from "../../protocol/index.ts";
import { OLLAMA_DEFAULTS } from "../models/index.ts";
import { ORCHESTRATOR, splitModelName } from "../settings/index.ts";
import type { FileNote } from "./kinds.ts";
import { fitGuidance } from "./prompts.ts";
import type { Rig } from "./rig.ts";

const MOST_FILES_NAMED = 5;

/** Called before `choices` are stored. */
export function warningsAtOpening(rig: Rig, choices: Choices): string[] {
  const { configuration, models, kinds, toolNames } = rig.setup;
  const { settings, providers } = configuration;
  const stored = rig.ledger.state.choices;
  const warnings = [...configuration.warnings, ...configuration.untrusted, ...aboutFiles(kinds.notes)];

  const names = [ORCHESTRATOR, ...kinds.all].map(({ name }) => name);
  for (const kind of Object.keys(settings.agents).filter((name) => !names.includes(name))) {
    warnings.push(`The setting agents.${kind} names no kind of agent.${didYouMean(kind, names)}`);
  }
  for (const rule of [...settings.permissions.allow, ...settings.permissions.deny]) {
    const { tool = "", pattern } = parseRule(rule) ?? {};
    if (isMcpName(tool) && pattern)
      warnings.push(`The rule ${rule} does nothing: one on an MCP tool takes no pattern.`);
    const isKnown =
      tool.includes("*") || isOnServer(tool, toolNames) || toolNames.some((name) => name.toLowerCase() === tool);
    if (!isKnown) warnings.push(`The rule ${rule} names no tool, so it does nothing.${didYouMean(tool, toolNames)}`);
  }

  const model = models.ofSession({ ...stored, ...choices });
  for (const [index, fitted] of fitGuidance(rig.guidance, model.contextWindow).entries()) {
    if (fitted !== rig.guidance[index])
      warnings.push(`${fitted.name} is too long to give to the agents whole, and was cut.`);
  }
  const provider = providers.get(splitModelName(model.name).provider);
  if (provider?.type === "ollama" && !provider.contextWindow) {
    const assumed = formatCount(OLLAMA_DEFAULTS.contextWindow);
    warnings.push(
      `Ollama silently drops what does not fit its context, and ${assumed} tokens are assumed. Set providers.${provider.name}.contextWindow to its OLLAMA_CONTEXT_LENGTH.`,
    );
  }
  if (stored.permissions === "all" && !choices.permissions && settings.permissions.mode !== "all") {
    warnings.push("This session keeps the permission mode all that it was given. --permissions auto ends that.");
  }
  return warnings;
}

function aboutFiles(notes: readonly FileNote[]): string[] {
  const gravestFirst = notes.toSorted((a, b) => Number(b.isProblem) - Number(a.isProblem));
  const lines = gravestFirst.slice(0, MOST_FILES_NAMED).map(({ file, text }) => `${file} ${text}.`);
  const more = notes.length - lines.length;
  return more > 0 ? [...lines, `/agents has notes on ${counted(more, "more agent file")}.`] : lines;
}
