// Tool calls: a line that says what was done, and a preview of what came of it.

import { type ResultPreview, refusalIn, toolDisplay, withoutExitZero } from "../../../display/index.ts";
import type { CallEntry, OpenCall } from "../../../protocol/index.ts";
import { counted, isDiff, lastStates, oneLine } from "../../../text/index.ts";
import { clean, clip, clipLong, moreLines, widthOf, wrapHanging } from "../tty/lines.ts";
import { accent, bad, bold, dim, good, spinner } from "../tty/style.ts";
import { diffStat, drawDiff } from "./diff.ts";

const MAX_LINES = { text: 4, job: 10, diff: 16 };
const INDENT = "  ";

export function drawOpenCall({ tool, label, output }: OpenCall, width: number): string[] {
  const sign = label === undefined ? dim("·") : accent(spinner());
  const tail = linesOf(lastStates(output)).slice(-MAX_LINES.text);
  return [heading(sign, tool, label, "", width), ...tail.map((line) => INDENT + dim(clipLong(line, width - 2)))];
}

export function drawCall(call: CallEntry, width: number, expanded: boolean): string[] {
  const { tool, label, ok, text, diff = "" } = call;
  const { preview } = toolDisplay(tool);
  const room = width - INDENT.length;
  const card = (note: string, body: string[]) => [
    heading(signOf(ok), tool, label, note, width),
    ...body.map((line) => INDENT + line),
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
