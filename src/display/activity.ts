// What an agent is doing at this moment, in words and figures.

import {
  type Agent,
  agentOf,
  type Entry,
  type FleetState,
  isLive,
  liveAgents,
  questionsForUser,
  reasonOf,
  runOf,
  tokensOf,
  transcriptOf,
  type View,
} from "../protocol/index.ts";
import { capitalized, oneLine } from "../text/index.ts";
import { splitReason } from "./cautions.ts";
import { namesOf } from "./describe.ts";
import { describeProgress } from "./maps.ts";
import { toolDisplay } from "./tools.ts";

const CHARACTERS_A_TOKEN = 4;

export function activityOf({ state, transcripts }: View, agent: Agent): string {
  const run = runOf(agent);
  const question = questionsForUser(state).find((each) => each.agent === agent.id);
  if (question && run.status === "waiting") return `for your ${question.kind === "approval" ? "approval" : "answer"}`;
  if (agent.map && run.status === "running") return describeProgress(agent);
  const { reason: ending, conflict } = splitReason(run);
  const reason = conflict ? ending : reasonOf(run);
  if (reason || !isLive(agent)) return oneLine(reason ?? "").replace(/^(waiting|paused) /, "");
  if (run.session) return run.activity || "starting";
  const { calls, draft, entries, stage } = transcriptOf(transcripts, agent.id);
  if (stage) return stage;
  if (draft) return "writing";
  // Most calls end within a frame, so the latest stays in sight while the model thinks about its result.
  const last = entries.at(-1);
  const call = calls.findLast(({ label }) => label !== undefined) ?? (last?.type === "call" ? last : undefined);
  return call ? oneLine(`${toolDisplay(call.tool).title} ${call.label ?? ""}`) : "thinking";
}

/** Those counted, and a guess at those that are streaming. */
export function liveTokens({ transcripts }: View, agent: Agent): number {
  const { draft, thought } = transcriptOf(transcripts, agent.id);
  return tokensOf(runOf(agent).usage) + Math.ceil((draft.length + thought.length) / CHARACTERS_A_TOKEN);
}

/** Why the fleet stands still, if an outage holds any of it. */
export function outageOf(state: FleetState): string | undefined {
  const run = liveAgents(state)
    .map(runOf)
    .find(({ waiting }) => waiting?.isOutage);
  return run && capitalized(oneLine(reasonOf(run) ?? ""));
}

/** A headline for a live agent, such as "Thinking" or "Waiting for a1, a2". */
export function progressOf(view: View, agent: Agent): string {
  const { calls, draft, stage } = transcriptOf(view.transcripts, agent.id);
  const { waiting } = runOf(agent);
  const awaited = (waiting?.on === "agents" ? (waiting.agents ?? []) : []).map((id) => agentOf(view.state, id));
  if (awaited.some(isLive)) return `Waiting for ${namesOf(awaited.filter(isLive))}`;
  if (waiting?.on === "answer") return `Waiting ${activityOf(view, agent)}`;
  const doing = reasonOf(runOf(agent)) ?? (calls.length > 0 ? "working" : draft ? "writing" : stage || "thinking");
  return capitalized(oneLine(doing));
}

/** An entry that is only a one-line notice. */
export function describeNotice(
  state: FleetState,
  entry: Extract<Entry, { type: "answered" | "retried" | "compacted" | "rewound" }>,
): string {
  if (entry.type === "compacted") return "The conversation was compacted here.";
  if (entry.type === "rewound")
    return `Rewound: the agent has forgotten its last ${entry.turns > 1 ? `${entry.turns} turns` : "turn"}.`;
  if (entry.type === "retried") return `Trying again: ${oneLine(entry.reason, 300)}`;
  const { ref, map } = agentOf(state, entry.agent);
  if (map && entry.answer === "once") return `You let ${ref} run the rest.`;
  return entry.answer === null ? `${ref} got no answer in time.` : `You answered ${ref}: ${oneLine(entry.answer)}`;
}
