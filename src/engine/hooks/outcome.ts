// What a hook's exit code and output come to.
import type { HookVerdict, JobEnd } from "../../protocol/index.ts";
import { headOf, oneLine, plainText } from "../../text/index.ts";
import { isRecord, jsonIn } from "../../util/index.ts";
import type { HookEvent } from "../settings/index.ts";

const BLOCKS = 2;
const LONGEST_TEXT = 10_000;

export interface Outcome extends Omit<HookVerdict, "input"> {
  updatedInput?: Record<string, unknown>;
  /** For the user. */
  message?: string;
  /** Completes "The hook …". It blocks nothing. */
  failure?: string;
}

const textIn = (value: unknown): string | undefined =>
  (typeof value === "string" && headOf(plainText(value).trim(), LONGEST_TEXT)) || undefined;

/** With nobody to defer to, the user is asked. `block` and `approve` are older spellings. */
const DECISIONS = new Map<unknown, HookVerdict["decision"]>([
  ["deny", "deny"],
  ["block", "deny"],
  ["defer", "ask"],
  ["ask", "ask"],
  ["allow", "allow"],
  ["approve", "allow"],
]);

export function outcomeOf(event: HookEvent, { exitCode, reason }: JobEnd, stdout: string, stderr: string): Outcome {
  if (exitCode === null) return { failure: reason ?? "did not end" };
  const json = stdout.trimStart().startsWith("{") ? jsonIn(stdout) : undefined;
  const said = isRecord(json) ? outcomeIn(json) : undefined;
  if (exitCode === BLOCKS) return { ...said, decision: "deny", reason: said?.reason ?? textIn(stderr) };
  if (said) return said;
  if (exitCode !== 0)
    return { failure: `failed with exit code ${exitCode}${stderr.trim() && ` (${oneLine(stderr, 300)})`}` };
  return event === "UserPromptSubmit" || event === "SessionStart" ? { context: textIn(stdout) } : {};
}

function outcomeIn(json: Record<string, unknown>): Outcome {
  const own = isRecord(json.hookSpecificOutput) ? json.hookSpecificOutput : {};
  return {
    decision: DECISIONS.get(own.permissionDecision ?? json.decision),
    reason: textIn(own.permissionDecisionReason ?? json.reason),
    context: textIn(own.additionalContext),
    updatedInput: isRecord(own.updatedInput) ? own.updatedInput : undefined,
    stop: json.continue === false ? (textIn(json.stopReason) ?? "it gave no reason") : undefined,
    message: textIn(json.systemMessage),
  };
}

/** The strictest decision wins. */
export function combineOutcomes(outcomes: readonly Outcome[]): Outcome {
  const decision = (["deny", "ask", "allow"] as const).find((each) =>
    outcomes.some((outcome) => outcome.decision === each),
  );
  const joined = (texts: (string | undefined)[]) => [...new Set(texts)].filter(Boolean).join("\n") || undefined;
  return {
    decision,
    reason: joined(outcomes.map((outcome) => (outcome.decision === decision ? outcome.reason : undefined))),
    context: joined(outcomes.map(({ context }) => context)),
    stop: joined(outcomes.map(({ stop }) => stop)),
    updatedInput: outcomes.findLast(({ updatedInput }) => updatedInput)?.updatedInput,
  };
}
