// The line above the prompt that says what its agent is doing, and the one below that says how the session stands.
import {
  type Agent,
  activeMsOf,
  agentOf,
  counted,
  formatCompact,
  formatUsd,
  isLive,
  liveSubagents,
  type Overview,
  oneLine,
  reasonOf,
  runOf,
  tokensOf,
  transcriptOf,
  type View,
} from "../../../protocol/index.ts";
import { clip, joinFitting, widthOf } from "../tty/lines.ts";
import { dim, lookOf } from "../tty/style.ts";
import { formatClock, liveTokens } from "./activity.ts";

const SHORTEST_NAME = 14;

export function drawProgress(view: View, agent: Agent, hints: readonly string[], width: number): string[] {
  if (!isLive(agent)) return [];
  const run = runOf(agent);
  const { sign, style } = lookOf(run.status);
  const { calls, draft } = transcriptOf(view.transcripts, agent.id);
  const awaited = (run.waiting?.on === "agents" ? (run.waiting.agents ?? []) : []).map((id) => agentOf(view.state, id));
  const refs = awaited.filter(isLive).map(({ ref }) => ref);
  const waiting =
    refs.length > 0 ? `waiting for ${refs.length > 4 ? counted(refs.length, "agent") : refs.join(", ")}` : null;
  const doing = oneLine(waiting ?? reasonOf(run) ?? (calls.length > 0 ? "working" : draft ? "writing" : "thinking"));
  const headline = clip(`${sign} ${doing.replace(/^./, (first) => first.toUpperCase())}`, width);
  const details = [
    ...(run.status === "running" ? [formatClock(activeMsOf(run, Date.now()))] : []),
    `${formatCompact(liveTokens(view, agent))} tokens`,
    ...hints,
  ];
  return ["", style(headline) + dim(joinFitting(["", ...details], width - widthOf(headline)))];
}

export function drawStatus({ state }: View, overview: Overview, width: number): string {
  const { model, permissions, maxConcurrent, contextUsed, budget } = overview;
  const { code, mode } = state.choices;
  const running = liveSubagents(state).filter((agent) => runOf(agent).status === "running").length;
  const jobs = Object.values(state.jobs).filter(({ background, end }) => background && !end).length;
  const outOf = (used: string, limit: string | false) => (limit ? `${used}/${limit}` : used);
  const partsWith = (words: (word: string) => string, name: string) =>
    [
      oneLine(name),
      [permissions, mode, code !== "off" && code].filter(Boolean).join(" "),
      `${running}/${maxConcurrent}${words(" agents")}`,
      jobs > 0 && counted(jobs, "job"),
      `${Math.ceil(contextUsed * 100)}%${words(" context")}`,
      outOf(formatCompact(tokensOf(state.usage)), budget.tokens !== null && formatCompact(budget.tokens)) +
        words(" tokens"),
      (state.spentUsd > 0 || budget.usd !== null) &&
        outOf(formatUsd(state.spentUsd), budget.usd !== null && formatUsd(budget.usd)),
    ].filter((part) => typeof part === "string");
  const shortName = oneLine(model.replace(/^.*\//, ""));
  const roomForName = (words: (word: string) => string) => width - 2 - widthOf(partsWith(words, "").join(" · "));
  const words = roomForName(String) >= Math.min(widthOf(shortName), SHORTEST_NAME) ? String : () => "";
  const name =
    widthOf(model) <= roomForName(words) ? model : clip(shortName, Math.max(SHORTEST_NAME, roomForName(words)));
  return dim(`  ${joinFitting(partsWith(words, name), width - 2)}`);
}
