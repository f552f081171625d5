// Draws what a page holds: the entries of a transcript, and what the terminal itself has to say.

import { type AgentRun, cautionsOf, describeNotice, runAt, splitReason } from "../../../display/index.ts";
import { agentOf, type Changes, type Entry, type FleetState, tokensOf } from "../../../protocol/index.ts";
import {
  capitalized,
  counted,
  formatCompact,
  formatDuration,
  headOf,
  oneLine,
  withoutMarkup,
} from "../../../text/index.ts";
import { clean, clip, prefixLines, wrapHanging, wrapTable } from "../tty/lines.ts";
import { accent, attention, bad, bold, dim, italic, plain, type Style, statusStyle } from "../tty/style.ts";
import type { Fence } from "./blocks.ts";
import { drawCall, drawImages, drawJob, drawShell, endedHeading } from "./cards.ts";
import { drawChanges, drawConflict } from "./diff.ts";
import { drawMapEnd, drawMapStart } from "./maps.ts";
import { drawMarkdown } from "./markdown.ts";

export type Item =
  | Entry
  /** The rest of a reply whose start is the item before. */
  | { type: "continued"; text: string; fence?: Fence }
  | { type: "command"; input: string; reply: string; changes?: Changes }
  | { type: "job"; label: string; ok: boolean; state: string; output: string }
  | { type: "shell"; command: string; ok: boolean; state: string; output: string }
  | { type: "notice" | "warning"; text: string }
  /** Already styled. */
  | { type: "banner"; lines: string[] };

export interface RenderContext {
  state: FleetState;
  width: number;
  /** Nothing is left out or cut short. */
  expanded: boolean;
}

const MAX_MESSAGE_LINES = 20;
const MAX_MESSAGE_CHARACTERS = 4000;

export function drawItem(item: Item, context: RenderContext): string[] {
  const { state, width, expanded } = context;
  switch (item.type) {
    case "heard":
      return [...drawIncoming(item, context), ...drawImages(item.images ?? [], width)];
    case "said":
      return prefixLines("● ", drawMarkdown(item.text, Math.max(2, width - 2)));
    case "thought":
      return expanded
        ? [dim("∴ Reasoning"), ...excerpt("  ", item.text.trim(), context, (line) => dim(italic(line)))]
        : [];
    case "continued":
      return prefixLines("  ", drawMarkdown(item.text, Math.max(2, width - 2), item.fence));
    case "call":
      return item.spawned && !expanded ? [] : drawCall(item, width, expanded);
    case "job":
      return drawJob(item, width);
    case "shell":
      return drawShell(item, width);
    case "delegated": {
      const started = runAt(state, item);
      return started.agent.map ? drawMapStart(started, width) : drawStart(started, width);
    }
    case "returned": {
      const ended = runAt(state, item);
      return ended.agent.map ? drawMapEnd(ended, state, width) : drawResult(ended, context);
    }
    case "ended":
      return drawEnding(runAt(state, item), context);
    case "answered":
      return aside("·", dim, describeNotice(state, item), width);
    case "retried":
      return aside("↻", attention, describeNotice(state, item), width);
    case "compacted":
    case "rewound":
      return aside("⋯", dim, describeNotice(state, item), width);
    case "command":
      return [
        ...drawTyped(item.input, context),
        ...prefixLines("  ", item.changes ? drawChanges(item.changes, width - 2) : wrapTable(item.reply, width - 2)),
      ];
    case "notice":
      return wrapHanging(dim("· "), dim(clean(item.text)), width);
    case "warning":
      return wrapHanging(attention("! "), clean(item.text), width);
    case "banner":
      return item.lines.flatMap((line) => wrapHanging("", line, width));
  }
}

const aside = (sign: string, style: Style, text: string, width: number): string[] =>
  wrapHanging(`${style(sign)} `, dim(text), width);

function drawIncoming({ kind, text, from }: Extract<Entry, { type: "heard" }>, context: RenderContext): string[] {
  const sender = from ? agentOf(context.state, from) : undefined;
  const titled = (title: string) => [accent(`» ${title}`), ...excerpt("  ", text, context)];
  if (kind === "user") return drawTyped(text, context);
  if (kind === "task") return titled("Task");
  // What a map tells its parent is worded for a model. The user has had an alert.
  if (kind === "steer" || (kind === "finding" && !sender?.map))
    return titled(`${kind === "steer" ? "Message" : "Finding"} from ${sender?.ref}`);
  return context.expanded ? excerpt("  ", text, context, dim) : [];
}

const drawTyped = (text: string, context: RenderContext): string[] => excerpt(accent("› "), text, context, bold);

function excerpt(lead: string, text: string, { width, expanded }: RenderContext, style: Style = plain): string[] {
  const start = expanded ? text : headOf(text, MAX_MESSAGE_CHARACTERS);
  const wrapped = wrapHanging("", clean(start), width - 2);
  const lines = expanded ? wrapped : wrapped.slice(0, MAX_MESSAGE_LINES);
  const isCut = start !== text || wrapped.length > lines.length;
  const rest = isCut ? [dim(`… ${counted(text.length, "character")} in all`)] : [];
  return prefixLines(lead, [...lines.map(style), ...rest]);
}

function drawStart(
  { agent: { ref, kind, depth }, run: { number, description, by, remote } }: AgentRun,
  width: number,
): string[] {
  const verb = depth === 0 && by === "runtime" ? "goes on in the background" : number > 1 ? "resumed" : "started";
  return [
    clip(
      `${accent("○")} ${bold(ref)} ${verb} ${dim(`· ${kind}${remote ? ", remote" : ""} ·`)} ${oneLine(description)}`,
      width,
    ),
  ];
}

function drawResult(ended: AgentRun, context: RenderContext): string[] {
  const { run } = ended;
  const { width } = context;
  const { status, result, files } = run;
  const { reason } = splitReason(run);
  const { style } = statusStyle(status);
  const changed =
    files.length > 0
      ? `, ${counted(files.length, "file")} ${run.isolated ? (run.isMerged ? "merged" : "not merged") : "changed"}`
      : "";
  const checked = run.check && status === "completed" ? ", check passed" : "";
  const head = endedHeading(context.state, ended, changed + checked);
  // An outage ends many agents at once, and its cause is already on the screen.
  if (run.outage) return [clip(`${head} ${dim("· its model was out")}`, width)];
  // A failure's reason gets lines of its own, but a stop by the user does not.
  const why = reason && status !== "stopped" ? wrapHanging("  ", oneLine(reason, 400), width).map(style) : [];
  const rest = oneLine([why.length === 0 && reason, withoutMarkup(result ?? "")].filter(Boolean).join(" · "));
  const gist = rest ? [`  ${dim(clip(rest, width - 2))}`] : [];
  return [clip(head, width), ...why, ...drawFileTrouble(ended, context), ...gist];
}

function drawFileTrouble({ agent, run }: AgentRun, { state, width }: RenderContext): string[] {
  const { conflict } = splitReason(run);
  return [
    ...(conflict ? prefixLines("    ", drawConflict(conflict, width - 4)) : []),
    ...cautionsOf(state, agent, run).flatMap((text) => wrapHanging(`  ${attention("!")} `, text, width)),
  ];
}

function drawEnding(ended: AgentRun, context: RenderContext): string[] {
  const { parent, status, activeMs, steps, usage, lateSteers, outage } = ended.run;
  const { reason } = splitReason(ended.run);
  const { width } = context;
  if (parent === null && status === "completed") return [];
  const { sign, style } = statusStyle(status);
  const used = ` after ${formatDuration(activeMs)}, ${counted(steps, "step")} and ${formatCompact(tokensOf(usage))} tokens`;
  const headline = capitalized(status) + (parent === null ? "" : used);
  return [
    ...wrapHanging(`${style(sign)} `, style(`${headline}${reason ? `: ${oneLine(reason, 1000)}` : ""}`), width),
    ...drawFileTrouble(ended, context),
    ...(outage && parent === null
      ? wrapHanging("  ", dim("Nothing is lost. Your next message takes up all of the work."), width)
      : []),
    ...lateSteers.flatMap((steer) => wrapHanging("  ", bad(`It never read: ${oneLine(steer)}`), width)),
  ];
}

const isCompact = ({ type }: Item): boolean => ["call", "delegated", "returned", "retried", "answered"].includes(type);

/** Whether it follows the item above with no empty line between them. */
export const joins = (item: Item, above: { item: Item; lines: readonly string[] }): boolean =>
  item.type === "continued"
    ? item.fence !== undefined
    : isCompact(item) &&
      isCompact(above.item) &&
      (above.lines.length === 1 || (item.type === "returned" && above.item.type === "returned"));
