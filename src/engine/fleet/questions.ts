// Questions and approvals are records with deadlines, so they outlive a crash, and any surface can answer.
import {
  APPROVAL_OPTIONS,
  choiceIn,
  lineageOf,
  type NewEvent,
  type Question,
  refusal,
  runOf,
} from "../../protocol/index.ts";
import { isDiff, oneLine } from "../../text/index.ts";
import { messageTo } from "../journal/index.ts";
import { type Action, type CallSite, digest, type RunContext } from "../loop/index.ts";
import type { Objection } from "../policy/index.ts";
import { limitsIn, type SessionServices } from "./services.ts";

export type Query = Pick<Question, "kind" | "text" | "detail" | "options" | "rules">;

/** What asking needs of a run. */
export type Asker = Pick<RunContext, "id" | "state" | "commit" | "until" | "wait">;

/** The same call that asks the same again, as after a crash, finds the answer. */
export const questionIdOf = (agent: string, call: string, { text, detail = "" }: Query): string =>
  digest(agent, call, text, detail);

/** Null if nobody answers in time, if nobody is there to, or once the question `isMoot`. */
export async function ask(
  services: SessionServices,
  run: Asker,
  call: string,
  query: Query,
  isMoot: () => boolean = () => false,
): Promise<string | null> {
  const { state } = run;
  const id = questionIdOf(run.id, call, query);
  if (!(id in state.answers || id in state.questions)) run.commit(pose(services, run, id, query));
  const question = state.questions[id];
  if (question) {
    const { to, kind } = question;
    const deadline = question.deadline ?? undefined;
    const isOver = () => id in state.answers || (to === "person" && !services.ledger.broadcast.isAttended) || isMoot();
    const text = `${to === "person" ? "the user's" : "the main agent's"} ${kind === "approval" ? "approval" : "answer"}`;
    await run.wait({ on: "answer", text, until: deadline }, async () => {
      await run.until(isOver, { deadline });
      if (id in state.questions) run.commit([{ type: "question_closed", question: id, answer: null }]);
    });
  }
  return state.answers[id] ?? null;
}

function pose(services: SessionServices, { id: agent, state }: Asker, id: string, query: Query): NewEvent[] {
  const { personTimeoutMs, agentTimeoutMs } = limitsIn(services);
  const record = (to: Question["to"], timeoutMs: number | null): NewEvent => ({
    type: "question_asked",
    question: { ...query, id, agent, to, deadline: timeoutMs && Date.now() + timeoutMs },
  });
  if (services.ledger.broadcast.isAttended) return [record("person", personTimeoutMs)];

  const knownToMain = lineageOf(state, agent)
    .slice(0, -1)
    .every((member) => !["program", "map"].includes(runOf(member).by));
  if (query.kind === "approval" || agent === state.mainId || !knownToMain) return [];
  const text = query.options.length > 0 ? `${query.text}\nOptions: ${query.options.join(" | ")}` : query.text;
  return [record("agent", agentTimeoutMs), messageTo(state.mainId, { kind: "question", from: agent, text }, id)];
}

export interface Proposal extends Pick<Action, "label" | "preview"> {
  effects?: Action["effects"];
  /** A sentence on what a yes means. */
  consequence?: string;
  /** Shown in place of the objections' own. */
  reasons?: string[];
  isMoot?(): boolean;
}

type Request = Extract<Objection, { type: "ask" }>;

/** Puts what a call needs to the user. False if the rules changed meanwhile, so that there is nothing left to ask. Throws on a no. */
export async function seekApproval(
  services: SessionServices,
  run: Asker,
  site: CallSite,
  action: Proposal,
  objections: () => Objection[],
): Promise<boolean> {
  const { state } = run;
  const requests = objections().filter((objection): objection is Request => objection.type === "ask");
  const reasons = [...new Set(action.reasons ?? requests.map(({ reason }) => reason))].join("; ");
  const rules = requests.every(({ grant }) => grant)
    ? [...new Set(requests.flatMap(({ grant }) => grant ?? []))]
    : undefined;
  const options = rules ? [...APPROVAL_OPTIONS] : ["once", "no"];

  const rulesNow = () => JSON.stringify([state.grants.length, state.choices]);
  const rulesThen = rulesNow();
  const isMoot = () =>
    action.isMoot?.() ||
    (rulesNow() !== rulesThen && (objections().length === 0 || objections().some(({ type }) => type === "deny")));
  const preview = action.preview?.();
  const isEdit = action.effects?.writes !== undefined && action.effects.command === undefined;
  // A surface leaves out a diff's first lines, so nothing else may look like one.
  const detail = preview && !isEdit && isDiff(preview) ? ` ${preview}` : preview;
  const subject = preview === action.label ? "" : ` ${oneLine(action.label, 120)}`;
  const consequence = action.consequence ? ` ${action.consequence}` : "";
  const text = `Allow ${site.tool}${subject}? It needs approval because ${reasons}.${consequence}`;
  const answer = await ask(services, run, site.call, { kind: "approval", text, detail, options, rules }, isMoot);
  if (answer === null) {
    if (isMoot()) return false;
    const nobody = !services.ledger.broadcast.isAttended
      ? "nobody is here to give it"
      : state.starter || services.setup.worker
        ? "nobody gave it"
        : "nobody answered in time";
    const way = rules ? ` The user can allow it with the rule ${oneLine(rules.join(", "), 200)}.` : "";
    const advice = requests.find((request) => request.advice)?.advice;
    throw refusal(
      `Denied: this needs the user's approval because ${reasons}, and ${nobody}.${way}${advice ? ` ${advice}` : ""}`,
    );
  }

  const choice = choiceIn(answer);
  if (choice === "no" || !options.includes(choice)) {
    const why = answer.replace(/^\s*no\b[\s:,.]*/i, "");
    throw refusal(`The user said no${why ? `: ${why}` : ". Do not try to get around it."}`);
  }
  if (rules && choice === "always") services.workspaces.allowAlways(rules);
  if (rules && choice !== "once") run.commit([{ type: "rules_granted", rules }]);
  return true;
}
