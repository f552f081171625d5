// An agent's call as an editor's tool call.
import { resolve } from "node:path";
import type { ToolKind } from "@agentclientprotocol/sdk";
import { refusalIn, toolDisplay, withoutExitZero } from "../../display/index.ts";
import type { CallEntry, OpenCall } from "../../protocol/index.ts";
import { lastStates, oneLine, plainText } from "../../text/index.ts";
import { isRecord, jsonIn } from "../../util/index.ts";
import { showDiff, textContent } from "./diffs.ts";
import { escaped, fenced } from "./markdown.ts";
import type { CallFields } from "./output.ts";

/** An editor picks its icon by these. */
const KINDS = new Map<string, ToolKind>([
  ["read_file", "read"],
  ["list_dir", "search"],
  ["search_files", "search"],
  ["create_file", "edit"],
  ["edit_file", "edit"],
  ["write_section", "edit"],
  ["move_file", "move"],
  ["delete_file", "delete"],
  ["run_command", "execute"],
  ["web_search", "fetch"],
  ["fetch_url", "fetch"],
  ["github_map", "fetch"],
  ["github_read", "fetch"],
]);

const outputOf = (text: string) => (text.trim() ? [textContent(fenced(plainText(lastStates(text))))] : []);

function headOf({ tool, label = "" }: Omit<OpenCall, "output">): CallFields {
  return { title: oneLine(`${toolDisplay(tool).title} ${label}`), kind: KINDS.get(tool) ?? "other" };
}

function inputOf({ tool, input }: Omit<OpenCall, "output">, root: string): Partial<CallFields> {
  const rawInput = jsonIn(input);
  const path = isRecord(rawInput) && ["read", "edit"].includes(KINDS.get(tool) ?? "") && rawInput.path;
  const isPlain = typeof path === "string" && !path.startsWith("~");
  return { name: oneLine(tool), rawInput, locations: isPlain ? [{ path: resolve(root, path) }] : [] };
}

export const startedCall = (call: OpenCall, root: string): CallFields => ({
  ...headOf(call),
  ...inputOf(call, root),
  status: "in_progress",
});

export const runningCall = (call: OpenCall): CallFields => ({ ...headOf(call), content: outputOf(call.output) });

export function endedCall(call: CallEntry, root: string): CallFields {
  const ended: CallFields = { ...headOf(call), ...inputOf(call, root), status: call.ok ? "completed" : "failed" };
  const refusal = refusalIn(call);
  if (refusal) return { ...ended, content: [textContent(escaped(refusal))] };
  if (call.diff) return { ...ended, ...showDiff(call.diff, root, call.path) };
  return { ...ended, content: toolDisplay(call.tool).preview === "none" ? [] : outputOf(withoutExitZero(call.text)) };
}
