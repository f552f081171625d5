// Puts what a call needs to the user, and acts on the answer.
import { APPROVAL_OPTIONS, refusal } from "../../protocol/index.ts";
import { oneLine } from "../../text/index.ts";
import type { Action, CallSite, Host } from "../loop/index.ts";
import type { Objection } from "../policy/index.ts";
import { ask } from "./questions.ts";
import type { Surroundings } from "./services.ts";

type Request = Extract<Objection, { type: "ask" }>;

/** False if the rules changed meanwhile, so that there is nothing left to ask. Throws on a no. */
export async function seekApproval(
  around: Surroundings,
  host: Host,
  site: CallSite,
  action: Pick<Action, "label" | "preview">,
  objections: () => Objection[],
): Promise<boolean> {
  const { state } = host.ledger;
  const requests = objections().filter((objection): objection is Request => objection.type === "ask");
  const reasons = [...new Set(requests.map(({ reason }) => reason))].join("; ");
  const rules = requests.every(({ grant }) => grant)
    ? [...new Set(requests.flatMap(({ grant }) => grant ?? []))]
    : undefined;
  const options = rules ? [...APPROVAL_OPTIONS] : ["once", "no"];

  const rulesNow = () => JSON.stringify([state.grants.length, state.choices]);
  const rulesThen = rulesNow();
  const isMoot = () =>
    rulesNow() !== rulesThen && (objections().length === 0 || objections().some(({ type }) => type === "deny"));
  const detail = action.preview?.();
  const subject = detail === action.label ? "" : ` ${oneLine(action.label, 120)}`;
  const text = `Allow ${site.tool}${subject}? It needs approval because ${reasons}.`;
  const answer = await ask(around, host, site.call, { kind: "approval", text, detail, options, rules }, isMoot);
  if (answer === null) {
    if (isMoot()) return false;
    const nobody = !around.isAttended()
      ? "nobody is here to give it"
      : state.starter
        ? "nobody gave it"
        : "nobody answered in time";
    const way = rules ? ` The user can allow it with the rule ${oneLine(rules.join(", "), 200)}.` : "";
    const advice = requests.find((request) => request.advice)?.advice;
    throw refusal(
      `Denied: this needs the user's approval because ${reasons}, and ${nobody}.${way}${advice ? ` ${advice}` : ""}`,
    );
  }

  const choice = answer
    .trim()
    .toLowerCase()
    .replace(/^y(es)?$/, "once");
  if (choice === "no" || !options.includes(choice)) {
    const why = answer.replace(/^\s*no\b[\s:,.]*/i, "");
    throw refusal(`The user said no${why ? `: ${why}` : ". Do not try to get around it."}`);
  }
  if (rules && choice === "always") around.allowAlways(rules);
  if (rules && choice !== "once") host.commit([{ type: "rules_granted", rules }]);
  return true;
}
