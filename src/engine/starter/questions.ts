// A remote agent's questions. The starter asks each as the agent's own, so it goes to the user, the main agent or nobody.

import { type Agent, choiceIn, type FleetState, type NewEvent, type Question } from "../../protocol/index.ts";
import { ask, type Query, questionIdOf, type SessionServices } from "../fleet/index.ts";
import type { RunContext } from "../loop/index.ts";

export function questionHere(
  agent: Agent,
  { id: call, kind, text, detail, options, rules }: Question,
): { id: string; call: string; query: Query } {
  const query = { kind, text, detail, options, rules };
  return { id: questionIdOf(agent.id, call, query), call, query };
}

/** Undefined while it is open. "Always" means this machine's folder, so the worker is told that it holds for the session. */
export function answerTo(state: FleetState, agent: Agent, question: Question): string | null | undefined {
  const answer = state.answers[questionHere(agent, question).id];
  return question.rules && choiceIn(answer) === "always" ? "session" : answer;
}

export async function passOn(services: SessionServices, run: RunContext, question: Question): Promise<void> {
  const { id, call, query } = questionHere(run.agent, question);
  const choice = choiceIn(await ask(services, run, call, query));
  const { rules } = question;
  if (rules && choice === "always") services.workspaces.allowAlways(rules);
  const events: NewEvent[] =
    rules && (choice === "always" || choice === "session") ? [{ type: "rules_granted", rules }] : [];
  // With nobody to ask, it was never put.
  if (!(id in run.state.answers)) events.push({ type: "question_closed", question: id, answer: null });
  run.commit(events);
}
