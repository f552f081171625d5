// The cards of tool calls, jobs and runs: a line that says what was done, and a preview of what came of it.

import {
  type AgentRun,
  placeAfter,
  type ResultPreview,
  refusalIn,
  toolDisplay,
  withoutExitZero,
} from "../../../display/index.ts";
import type { CallEntry, FleetState, ImageRef, Job, OpenCall } from "../../../protocol/index.ts";
import { counted, formatClock, formatDuration, isDiff, lastStates, oneLine } from "../../../text/index.ts";
import { clean, clip, clipLong, moreLines, widthOf, wrapHanging } from "../tty/lines.ts";
import { accent, attention, bad, bold, dim, good, spinner, statusStyle } from "../tty/style.ts";
import { diffStat, drawDiff } from "./diff.ts";

const MAX_LINES = { text: 4, job: 10, diff: 16, shell: 200 };
const INDENT = "  ";

export function drawOpenCall({ tool, label, output }: OpenCall, width: number): string[] {
  const sign = label === undefined ? dim("·") : accent(spinner());
  const tail = linesOf(lastStates(output)).slice(-MAX_LINES.text);
  return [heading(sign, tool, label, "", width), ...tail.map((line) => INDENT + dim(clipLong(line, width - 2)))];
}

export function drawCall(call: CallEntry, width: number, expanded: boolean): string[] {
  const { tool, label, ok, text, diff = "", images = [] } = call;
  const { preview } = toolDisplay(tool);
  const room = width - INDENT.length;
  const card = (note: string, body: string[]) => [
    heading(signOf(ok), tool, label, note, width),
    ...body.map((line) => INDENT + line),
    ...drawImages(images, width),
  ];
  if (isDiff(diff)) {
    const lines = drawDiff(clean(diff), room, expanded);
    return card(diffStat(diff), expanded ? lines : firstOf(lines, MAX_LINES.diff));
  }
  if (expanded) return card("", wrapHanging("", clean(text), room).map(dim));
  const refused = refusalIn(call);
  if (refused !== undefined) return card("", wrapHanging("", refused, room).map(bad));
  const lines = linesOf(text);
  const note = preview === "count" && lines.length > 1 ? dim(counted(lines.length, "line")) : "";
  return card(note, previewOf(lines, preview, room));
}

export function drawJob(job: { label: string; ok: boolean; state: string; output: string }, width: number): string[] {
  const tail = previewOf(linesOf(job.output), "end", width - INDENT.length, MAX_LINES.job);
  const head = heading(signOf(job.ok), "Job", job.label, dim(oneLine(job.state, 30)), width);
  return [head, ...tail.map((line) => INDENT + line)];
}

export const drawImages = (images: readonly ImageRef[], width: number): string[] =>
  images.map((image) => {
    const size = `${image.width}×${image.height}`;
    return `${INDENT}${accent(`[${clip(oneLine(image.name), width - size.length - 5)}]`)} ${dim(size)}`;
  });

/** The first line of the card of a run or a map that has ended. `details` follow its time and place. */
export function endedHeading(state: FleetState, { agent, run }: AgentRun, details: string): string {
  const { status, activeMs, description } = run;
  const { sign, style } = statusStyle(status);
  const took = `${status === "completed" ? "in" : "after"} ${formatDuration(activeMs)}${placeAfter(state, agent, run)}`;
  return `${style(sign)} ${bold(agent.ref)} ${style(status)} ${dim(`${took}${details} ·`)} ${oneLine(description)}`;
}

/** `room` is how many lines of output may be shown. */
export function drawRunningShell(
  { job, output, isStopping }: { job: Job; output: string; isStopping: boolean },
  width: number,
  room: number,
): string[] {
  const tail = linesOf(output).slice(-Math.max(1, Math.min(room, MAX_LINES.job)));
  const state = `${formatClock(Date.now() - job.startedAt)} · ${isStopping ? "stopping" : "Esc stops it"}`;
  return [
    clip(attention("! ") + bold(oneLine(job.command, 500)), width),
    ...tail.map((line) => INDENT + clipLong(line, width - 2)),
    `${INDENT}${accent(spinner())} ${dim(state)}`,
  ];
}

/** The user ran it to read its output, so that is wrapped and not dimmed. */
export function drawShell(
  { command, ok, state, output }: { command: string; ok: boolean; state: string; output: string },
  width: number,
): string[] {
  const lines = linesOf(output);
  return [
    ...wrapHanging(attention("! "), bold(clean(command)), width),
    ...(lines.length > MAX_LINES.shell ? [INDENT + dim("… earlier lines are not shown")] : []),
    ...lines.slice(-MAX_LINES.shell).flatMap((line) => wrapHanging(INDENT, clean(line), width)),
    ...wrapHanging(`${INDENT}${ok ? good("✓") : bad("✗")} `, (ok ? dim : bad)(oneLine(state, 500)), width),
  ];
}

const signOf = (ok: boolean): string => (ok ? good("●") : bad("✗"));

function previewOf(lines: string[], preview: ResultPreview, width: number, most = MAX_LINES.text): string[] {
  const show = (line: string) => dim(clipLong(line, width));
  switch (preview) {
    case "start":
      return firstOf(lines, most, show);
    case "end":
      return firstOf(lines.filter((line) => withoutExitZero(line) === line).reverse(), most, show).reverse();
    case "count":
    case "none":
      return [];
  }
}

function heading(sign: string, tool: string, label = "", note: string, width: number): string {
  const start = `${sign} ${bold(oneLine(toolDisplay(tool).title, 40))} ${oneLine(label)}`.trimEnd();
  return note ? `${clip(start, width - widthOf(note) - 2)}  ${note}` : clip(start, width);
}

const linesOf = (text: string): string[] => (text.trim() ? text.trimEnd().split("\n") : []);

function firstOf(lines: string[], most: number, show = (line: string) => line): string[] {
  return lines.length > most + 1
    ? [...lines.slice(0, most).map(show), moreLines(lines.length - most)]
    : lines.map(show);
}
