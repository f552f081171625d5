// What is worth a word when a session opens, though it does not stop it.
import { type Choices, didYouMean, formatCount, parseRule } from "../../protocol/index.ts";
import { OLLAMA_DEFAULTS } from "../models/index.ts";
import { ORCHESTRATOR, splitModelName } from "../settings/index.ts";
import type { Rig } from "./rig.ts";

/** Called before `choices` are stored. */
export function warningsAtOpening(rig: Rig, choices: Choices): string[] {
  const { configuration, models, definitions } = rig.setup;
  const { settings, providers } = configuration;
  const stored = rig.ledger.state.choices;
  const warnings = [...configuration.warnings];

  const kinds = [ORCHESTRATOR, ...definitions].map(({ name }) => name);
  for (const kind of Object.keys(settings.agents).filter((name) => !kinds.includes(name))) {
    warnings.push(`The setting agents.${kind} names no kind of agent.${didYouMean(kind, kinds)}`);
  }
  for (const rule of [...settings.permissions.allow, ...settings.permissions.deny]) {
    const tool = parseRule(rule)?.tool ?? "";
    const isKnown = tool.includes("*") || rig.toolNames.some((name) => name.toLowerCase() === tool);
    if (!isKnown)
      warnings.push(`The rule ${rule} names no tool, so it does nothing.${didYouMean(tool, rig.toolNames)}`);
  }

  const provider = providers.get(splitModelName(models.ofSession({ ...stored, ...choices }).name).provider);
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
