// The limits in force: the session's overrides over the settings.
import type { Budget, SessionOverrides } from "../../protocol/index.ts";
import { type Guards, MODE_CONCURRENCY, type Slots, WITH_A_COMPUTER } from "../policy/index.ts";
import type { Configuration } from "./load.ts";

export interface Limits extends Slots, Guards {
  timeoutMs: number;
  /** Null for no limit. */
  personTimeoutMs: number | null;
  agentTimeoutMs: number;
  budget: Budget;
}

interface Sourced {
  value: number;
  source: string;
}

export const sourceOf = ({ origins }: Configuration, key: string): string => origins.get(key) ?? "default";

function usersMaximum(configuration: Configuration, { maxConcurrent }: SessionOverrides): Sourced | undefined {
  if (maxConcurrent) return { value: maxConcurrent, source: "/agents set max" };
  const value = configuration.settings.subagents.maxConcurrent;
  return value === "auto" ? undefined : { value, source: sourceOf(configuration, "subagents.maxConcurrent") };
}

export function concurrencyOf(configuration: Configuration, choices: SessionOverrides, auto: number): Sourced {
  const { agentConcurrency, mode } = choices;
  const users = usersMaximum(configuration, choices);
  if (agentConcurrency && agentConcurrency <= (users?.value ?? Infinity))
    return { value: agentConcurrency, source: "the agent's set_concurrency" };
  if (users) return users;
  if (mode && choices.computer) return { value: WITH_A_COMPUTER, source: "the attached computer" };
  return mode
    ? { value: MODE_CONCURRENCY[mode], source: `the mode ${mode}` }
    : { value: auto, source: "auto, from cores and memory" };
}

export function backgroundLimitOf(configuration: Configuration, choices: SessionOverrides): Sourced {
  const value = configuration.settings.subagents.maxBackground;
  const source = sourceOf(configuration, "subagents.maxBackground");
  const users = usersMaximum(configuration, choices)?.value ?? 0;
  return source === "default" && users > value
    ? { value: users, source: "raised to maxConcurrent" }
    : { value, source };
}

/** A choice of null turns the settings' budget off. */
export const budgetOf = (
  { settings: { budget } }: Configuration,
  { budgetTokens = budget.tokens, budgetUsd = budget.usd }: SessionOverrides,
): Budget => ({
  tokens: budgetTokens,
  usd: budgetUsd,
});

export function limitsOf(configuration: Configuration, choices: SessionOverrides, auto: number): Limits {
  const { subagents, questions } = configuration.settings;
  return {
    maxConcurrent: concurrencyOf(configuration, choices, auto).value,
    maxBackground: backgroundLimitOf(configuration, choices).value,
    maxPerTurn: subagents.maxPerTurn,
    maxFailures: subagents.maxFailures,
    timeoutMs: subagents.timeout,
    personTimeoutMs: questions.personTimeout,
    agentTimeoutMs: questions.agentTimeout,
    budget: budgetOf(configuration, choices),
  };
}
