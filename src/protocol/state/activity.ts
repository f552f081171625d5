// What an agent is doing at this moment, in words and figures.
import type { View } from "../client/client.ts";
import { capitalized, counted, oneLine } from "../text.ts";
import { toolLook } from "../tool-looks.ts";
import { tokensOf } from "../usage.ts";
import { type Agent, agentOf, isLive, runOf } from "./fleet.ts";
import { reasonOf } from "./report.ts";
import { transcriptOf } from "./transcript.ts";

const CHARACTERS_A_TOKEN = 4;

export function activityOf({ state, transcripts }: View, agent: Agent): string {
  const run = runOf(agent);
  const question = Object.values(state.questions).find((each) => each.agent === agent.id && each.to === "person");
  if (question && run.status === "waiting") return `for your ${question.kind === "approval" ? "approval" : "answer"}`;
  const reason = reasonOf(run);
  if (reason || !isLive(agent)) return oneLine(reason ?? "").replace(/^(waiting|paused) /, "");
  const { calls, draft, entries } = transcriptOf(transcripts, agent.id);
  if (draft) return "writing";
  // Most calls end within a frame, so the latest stays in sight while the model thinks about its result.
  const last = entries.at(-1);
  const call = calls.findLast(({ label }) => label !== undefined) ?? (last?.type === "call" ? last : undefined);
  return call ? oneLine(`${toolLook(call.tool).title} ${call.label ?? ""}`) : "thinking";
}

/** Those counted, and a guess at those that are streaming. */
export function liveTokens({ transcripts }: View, agent: Agent): number {
  const { draft, thought } = transcriptOf(transcripts, agent.id);
  return tokensOf(runOf(agent).usage) + Math.ceil((draft.length + thought.length) / CHARACTERS_A_TOKEN);
}

/** The live agents that it waits for. */
export function awaitedBy({ state }: View, agent: Agent): Agent[] {
  const { waiting } = runOf(agent);
  return (waiting?.on === "agents" ? (waiting.agents ?? []) : []).map((id) => agentOf(state, id)).filter(isLive);
}

/** A headline for a live agent, such as "Thinking" or "Waiting for a1, a2". */
export function progressOf(view: View, agent: Agent): string {
  const { calls, draft } = transcriptOf(view.transcripts, agent.id);
  const refs = awaitedBy(view, agent).map(({ ref }) => ref);
  if (refs.length > 0) return `Waiting for ${refs.length > 4 ? counted(refs.length, "agent") : refs.join(", ")}`;
  const doing = reasonOf(runOf(agent)) ?? (calls.length > 0 ? "working" : draft ? "writing" : "thinking");
  return capitalized(oneLine(doing));
}
