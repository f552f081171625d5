// What is worth a word when a session opens, though it does not stop it.

import type { SessionOverrides } from "../../protocol/index.ts";
import { counted, didYouMean } from "../../text/index.ts";
import { fitInstructions } from "../agents/index.ts";
import type { SessionServices } from "../fleet/index.ts";
import { isMcpName, isOnServer, NETWORK, parseRule } from "../policy/index.ts";
import { type FileNote, ORCHESTRATOR, splitModelName } from "../settings/index.ts";

const MAX_FILES_NAMED = 5;

/** Called before `choices` are stored. */
export function warningsAtOpening(services: SessionServices, choices: SessionOverrides): string[] {
  const { configuration, models, kinds, skills, toolNames } = services.setup;
  const { settings, providers } = configuration;
  const stored = services.ledger.state.choices;
  const unread = skills.notes.filter(({ isProblem }) => isProblem).slice(0, MAX_FILES_NAMED);
  const warnings = [
    ...configuration.warnings,
    ...configuration.untrusted,
    ...aboutFiles(kinds.notes),
    ...unread.map(({ file, text }) => `${file} ${text}.`),
  ];

  const names = [ORCHESTRATOR, ...kinds.all].map(({ name }) => name);
  for (const kind of Object.keys(settings.agents).filter((name) => !names.includes(name))) {
    warnings.push(`The setting agents.${kind} names no kind of agent.${didYouMean(kind, names)}`);
  }
  // Another program's rules may well name its own MCP servers.
  const ownDenials = settings.permissions.deny.filter((rule) => !configuration.importedDenials.includes(rule));
  for (const rule of [...settings.permissions.allow, ...ownDenials]) {
    const { tool = "", pattern } = parseRule(rule) ?? {};
    if (isMcpName(tool) && pattern)
      warnings.push(`The rule ${rule} does nothing: one on an MCP tool takes no pattern.`);
    const isKnown =
      tool.includes("*") ||
      tool === NETWORK ||
      isOnServer(tool, toolNames) ||
      toolNames.some((name) => name.toLowerCase() === tool);
    if (!isKnown) warnings.push(`The rule ${rule} names no tool, so it does nothing.${didYouMean(tool, toolNames)}`);
  }

  const model = models.ofSession({ model: services.ledger.state.model, choices: { ...stored, ...choices } });
  for (const [index, fitted] of fitInstructions(services.agents.instructions, model.contextWindow).entries()) {
    if (fitted !== services.agents.instructions[index])
      warnings.push(`${fitted.name} is too long to give to the agents whole, and was cut.`);
  }
  for (const name of settings.fallback.filter((each) => !providers.has(splitModelName(each).provider)))
    warnings.push(`The fallback ${name} is not configured, so it will be passed over.`);
  // A private chat is in the web app, which shows the mode under its message box.
  const isKept = stored.permissions === "all" && !choices.permissions && !services.ledger.state.ownFolder;
  if (isKept && settings.permissions.mode !== "all") {
    warnings.push(
      "This session keeps the permission mode all that it was given. --permissions auto or /permissions auto ends that.",
    );
  }
  return warnings;
}

function aboutFiles(notes: readonly FileNote[]): string[] {
  const gravestFirst = notes.toSorted((a, b) => Number(b.isProblem) - Number(a.isProblem));
  const lines = gravestFirst.slice(0, MAX_FILES_NAMED).map(({ file, text }) => `${file} ${text}.`);
  const more = notes.length - lines.length;
  return more > 0 ? [...lines, `/agents has notes on ${counted(more, "more agent file")}.`] : lines;
}
