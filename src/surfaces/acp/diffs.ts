// A unified diff as an editor takes it: the old and the new text of each hunk.
import { resolve } from "node:path";
import type { ToolCallContent, ToolCallLocation } from "@agentclientprotocol/sdk";
import { diffLines, isDiff } from "../../text/index.ts";
import { escaped, fenced } from "./markdown.ts";

export interface Shown {
  content: ToolCallContent[];
  locations: ToolCallLocation[];
}

export const textContent = (text: string): ToolCallContent => ({ type: "content", content: { type: "text", text } });

/** A diff whose file is not certain is shown as text, and so is anything else. */
export function showDiff(diff: string, root: string, name: string | undefined = fileIn(diff)): Shown {
  if (!isDiff(diff) || !name)
    return { content: [textContent(fenced(diff, isDiff(diff) ? "diff" : ""))], locations: [] };
  const path = resolve(root, name);
  const isNew = diff.startsWith("--- /dev/null\n");
  const lines = diffLines(diff);
  const content: ToolCallContent[] = [];
  let hunk: { oldText: string; newText: string } | undefined;
  const endHunk = () => {
    if (hunk) content.push({ type: "diff", path, oldText: isNew ? null : hunk.oldText, newText: hunk.newText });
    hunk = undefined;
  };
  for (const { number, text } of lines) {
    if (number === undefined) {
      endHunk();
      if (text !== "⋮") content.push(textContent(escaped(text)));
      continue;
    }
    hunk ??= { oldText: "", newText: "" };
    if (!text.startsWith("+")) hunk.oldText += `${text.slice(1)}\n`;
    if (!text.startsWith("-")) hunk.newText += `${text.slice(1)}\n`;
  }
  endHunk();
  return { content, locations: [{ path, line: lines.find(({ text }) => /^[+-]/.test(text))?.number }] };
}

/** An unusual name is quoted and escaped in the header, and is not read from there. */
const fileIn = (diff: string): string | undefined => /^--- .*\n\+\+\+ (?!\/dev\/null\n|")(.+)\n/.exec(diff)?.[1];
