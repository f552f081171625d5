// What an agent is doing at this moment, in words and figures.
import {
  type Agent,
  isLive,
  oneLine,
  reasonOf,
  runOf,
  tokensOf,
  toolLook,
  transcriptOf,
  type View,
} from "../../../protocol/index.ts";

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

/** As in 9s, 1m05s and 2h03m: it ticks without changing its width much. */
export function formatClock(ms: number): string {
  const seconds = Math.floor(ms / 1000);
  const two = (count: number) => String(Math.floor(count) % 60).padStart(2, "0");
  if (seconds < 60) return `${seconds}s`;
  return seconds < 3600
    ? `${Math.floor(seconds / 60)}m${two(seconds)}s`
    : `${Math.floor(seconds / 3600)}h${two(seconds / 60)}m`;
}
