// What passes between a starter and its background session while they are joined, besides messages.

import { isDeepStrictEqual } from "node:util";
import {
  type Agent,
  agentOf,
  choiceIn,
  type Question,
  runOf,
  type SessionOverrides,
  type SessionTerms,
  tokensOf,
} from "../../../protocol/index.ts";
import { ask, limitsIn, type SessionServices } from "../../fleet/index.ts";
import type { RunContext } from "../../loop/index.ts";
import { shareOf } from "../../policy/index.ts";
import type { ChildConnection } from "./child.ts";

/** The proxy asks each as its own, so it goes to the starter's person, to its main agent, or to nobody. */
export async function passQuestions(
  services: SessionServices,
  run: RunContext,
  { connection, view }: ChildConnection,
  signal: AbortSignal,
): Promise<void> {
  const { ledger } = services;
  const passed = new Set<string>();
  // One with no deadline is a teammate's, and is for the person in its pane alone.
  const fresh = () =>
    Object.values(view.state.questions).filter(({ id, deadline }) => deadline !== null && !passed.has(id));

  async function pass({ id, agent, kind, text, detail, options, rules }: Question): Promise<void> {
    const asker = agent === view.state.mainId ? "" : `For its ${agentOf(view.state, agent).kind} agent: `;
    const isMoot = () => signal.aborted || !(id in view.state.questions);
    const answer = await ask(
      services,
      run,
      `${id} ${view.state.seq}`,
      { kind, text: asker + text, detail, options, rules },
      isMoot,
    );
    if (rules && ["session", "always"].includes(choiceIn(answer))) run.commit([{ type: "rules_granted", rules }]);
    if (!isMoot())
      await connection.request(
        answer === null ? { type: "decline", question: id } : { type: "answer", question: id, text: answer },
      );
  }

  const stale = Object.values(ledger.state.questions).filter(({ agent }) => agent === run.id);
  run.commit(stale.map(({ id }) => ({ type: "question_closed", question: id, answer: null })));
  signal.addEventListener("abort", () => ledger.waiters.recheck());
  while (await ledger.waiters.until(() => fresh().length > 0, signal)) {
    for (const question of fresh()) {
      passed.add(question.id);
      // Somebody who has joined the session may have answered first.
      pass(question).catch(() => {});
    }
  }
}

const termsOf = (services: SessionServices): SessionTerms["under"] => {
  const { permissions, code } = services.ledger.state.choices;
  return { permissions, code, budget: limitsIn(services).budget };
};

const newRules = (services: SessionServices, { view }: ChildConnection): string[] =>
  services.ledger.state.grants.filter((rule) => !view.state.grants.includes(rule));

export const hasNewTerms = (services: SessionServices, proxy: Agent, joined: ChildConnection): boolean =>
  JSON.stringify(termsOf(services)) !== JSON.stringify(runOf(proxy).session?.under) ||
  newRules(services, joined).length > 0;

/** Its share and the grants, and of the modes only what has changed, since a teammate's person may have chosen their own. */
export async function passTerms(services: SessionServices, run: RunContext, joined: ChildConnection): Promise<void> {
  const { state } = services.ledger;
  const proxy = agentOf(state, run.id);
  const { session, usage } = runOf(proxy);
  if (!session) return;
  const under = termsOf(services);
  const share = isDeepStrictEqual(under.budget, session.under.budget)
    ? session.share
    : shareOf(state, under.budget, run.id);
  const choices: SessionOverrides = {
    // On top of what its earlier runs spent.
    budgetTokens: share.tokens && tokensOf(proxy.usage) - tokensOf(usage) + share.tokens,
    budgetUsd: share.usd && (proxy.usage.costUsd ?? 0) - (usage.costUsd ?? 0) + share.usd,
    permissions: under.permissions === session.under.permissions ? undefined : under.permissions,
    code: under.code === session.under.code ? undefined : under.code,
  };
  await joined.connection.request({ type: "terms", choices, rules: newRules(services, joined) });
  run.commit([{ type: "terms_changed", agent: run.id, session: { ...session, share, under } }]);
}
