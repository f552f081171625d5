// A run of a sub-agent or a map as an editor's tool call.
import { resolve } from "node:path";
import type { ToolCallContent } from "@agentclientprotocol/sdk";
import {
  activityOf,
  cautionsOf,
  describeCheck,
  describeCounts,
  describeSpend,
  describeWorktree,
  entriesOfRun,
  formatUsage,
  splitReason,
} from "../../display/index.ts";
import { type Agent, hasEnded, labelOf, type Run, rootOf, transcriptOf, type View } from "../../protocol/index.ts";
import { capitalized, counted, firstFew, formatDuration, oneLine, plainText } from "../../text/index.ts";
import { showDiff, textContent } from "./diffs.ts";
import { escaped, fenced } from "./markdown.ts";
import type { CallFields } from "./output.ts";

const MAX_DIFFS = 50;
const MAX_FILES = 30;

const lineContent = (line: string): ToolCallContent => textContent(escaped(oneLine(line, 1000)));

/** A resumed agent has a tool call for each run, under that run's description. */
const headOf = (agent: Agent, run: Run): CallFields => ({
  title: labelOf({ ...agent, runs: [run] }),
  kind: "other",
});

export function liveAgent(view: View, agent: Agent, run: Run): CallFields {
  if (hasEnded(run.status)) return { ...headOf(agent, run), status: "in_progress" };
  const activity = agent.map && run.status === "running" ? "" : activityOf(view, agent);
  const lines = [
    [capitalized(run.status), activity].filter(Boolean).join(/^(for|by) /.test(activity) ? " " : ": "),
    ...(agent.map ? [describeCounts(agent, view.state), describeSpend(agent)] : []),
  ];
  return {
    ...headOf(agent, run),
    status: run.status === "queued" ? "pending" : "in_progress",
    content: [lineContent(lines.join(" · "))],
  };
}

export function endedAgent(view: View, agent: Agent, run: Run): CallFields {
  const root = rootOf(view.state, agent.id);
  const { reason, conflict } = splitReason(run);
  const files = [...new Set([...run.files, ...run.filesBelow])];
  const used = agent.map ? formatUsage(agent.usage) : `${counted(run.steps, "step")}, ${formatUsage(run.usage)}`;
  const worktree = describeWorktree(agent, run);
  const facts = [
    `${capitalized(run.status)} (${formatDuration(run.activeMs)}, ${used})${reason && `: ${reason}`}`,
    agent.map && `Items: ${describeCounts(agent)}`,
    agent.map?.output && `Rows: ${agent.map.output.path}`,
    run.check && !agent.map && `Check: ${run.check.command} ${describeCheck(run)}`,
    worktree && `Worktree: ${worktree}`,
    files.length > 0 && `Files changed: ${firstFew(files, MAX_FILES)}`,
    ...cautionsOf(view.state, agent, run),
  ];
  const result = plainText(run.result ?? "");
  return {
    ...headOf(agent, run),
    status: run.status === "completed" ? "completed" : "failed",
    locations: files.slice(0, MAX_FILES).map((name) => ({ path: resolve(root, name) })),
    content: [
      ...facts.flatMap((fact) => (fact ? lineContent(fact) : [])),
      ...(conflict ? [textContent(fenced(plainText(conflict)))] : []),
      ...(result ? [textContent(agent.map || run.outputSchema ? fenced(result) : result)] : []),
      ...editsOf(view, agent, run, root),
    ],
  };
}

function editsOf({ transcripts }: View, agent: Agent, { number }: Run, root: string): ToolCallContent[] {
  const edits = entriesOfRun(transcriptOf(transcripts, agent.id), number).flatMap((entry) =>
    entry.type === "call" && entry.diff ? { diff: entry.diff, path: entry.path } : [],
  );
  const rest = edits.length - MAX_DIFFS;
  return [
    ...edits.slice(0, MAX_DIFFS).flatMap(({ diff, path }) => showDiff(diff, root, path).content),
    ...(rest > 0 ? [lineContent(`And ${counted(rest, "more edit")}. /agents diff ${agent.ref} shows all.`)] : []),
  ];
}
