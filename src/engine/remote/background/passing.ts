// What passes between a starter and its background session while they are joined, besides mail.

import { isDeepStrictEqual } from "node:util";
import {
  type Agent,
  agentOf,
  type Question,
  runOf,
  type SessionOverrides,
  type SessionTerms,
  tokensOf,
} from "../../../protocol/index.ts";
import { ask } from "../../fleet/index.ts";
import type { Host } from "../../loop/index.ts";
import { shareOf } from "../../policy/index.ts";
import type { Rig } from "../../session/index.ts";
import type { ChildConnection } from "./child.ts";

/** The stand-in asks each as its own, so it goes to the starter's person, to its main agent, or to nobody. */
export async function passQuestions(
  rig: Rig,
  host: Host,
  { connection, view }: ChildConnection,
  signal: AbortSignal,
): Promise<void> {
  const { ledger } = rig;
  const passed = new Set<string>();
  // One with no deadline is a teammate's, and is for the person in its pane alone.
  const fresh = () =>
    Object.values(view.state.questions).filter(({ id, deadline }) => deadline !== null && !passed.has(id));

  async function pass({ id, agent, kind, text, detail, options, rules }: Question): Promise<void> {
    const asker = agent === view.state.mainId ? "" : `For its ${agentOf(view.state, agent).kind} agent: `;
    const isMoot = () => signal.aborted || !(id in view.state.questions);
    const answer = await ask(
      rig,
      host,
      `${id} ${view.state.seq}`,
      { kind, text: asker + text, detail, options, rules },
      isMoot,
    );
    if (rules && (answer === "session" || answer === "always")) host.commit([{ type: "rules_granted", rules }]);
    if (!isMoot())
      await connection.request(
        answer === null ? { type: "decline", question: id } : { type: "answer", question: id, text: answer },
      );
  }

  const stale = Object.values(ledger.state.questions).filter(({ agent }) => agent === host.id);
  host.commit(stale.map(({ id }) => ({ type: "question_closed", question: id, answer: null })));
  signal.addEventListener("abort", () => ledger.recheck());
  while (await ledger.until(() => fresh().length > 0, signal)) {
    for (const question of fresh()) {
      passed.add(question.id);
      // Somebody who has joined the session may have answered first.
      pass(question).catch(() => {});
    }
  }
}

const termsOf = (rig: Rig): SessionTerms["under"] => {
  const { permissions, code } = rig.ledger.state.choices;
  return { permissions, code, budget: rig.limits().budget };
};

const newRules = (rig: Rig, { view }: ChildConnection): string[] =>
  rig.ledger.state.grants.filter((rule) => !view.state.grants.includes(rule));

export const hasNewTerms = (rig: Rig, standIn: Agent, line: ChildConnection): boolean =>
  JSON.stringify(termsOf(rig)) !== JSON.stringify(runOf(standIn).session?.under) || newRules(rig, line).length > 0;

/** Its share and the grants, and of the modes only what has changed, since a teammate's person may have chosen their own. */
export async function passTerms(rig: Rig, host: Host, line: ChildConnection): Promise<void> {
  const { state } = rig.ledger;
  const standIn = agentOf(state, host.id);
  const { session, usage } = runOf(standIn);
  if (!session) return;
  const under = termsOf(rig);
  const share = isDeepStrictEqual(under.budget, session.under.budget)
    ? session.share
    : shareOf(state, under.budget, host.id);
  const choices: SessionOverrides = {
    // On top of what its earlier runs spent.
    budgetTokens: share.tokens && tokensOf(standIn.usage) - tokensOf(usage) + share.tokens,
    budgetUsd: share.usd && (standIn.usage.costUsd ?? 0) - (usage.costUsd ?? 0) + share.usd,
    permissions: under.permissions === session.under.permissions ? undefined : under.permissions,
    code: under.code === session.under.code ? undefined : under.code,
  };
  await line.connection.request({ type: "terms", choices, rules: newRules(rig, line) });
  host.commit([{ type: "terms_changed", agent: host.id, session: { ...session, share, under } }]);
}
