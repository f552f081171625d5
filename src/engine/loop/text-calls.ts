// Tool calls that arrive as text, because the model or its server did not mark them as calls.
import { callsIn, type ToolCall } from "../../protocol/index.ts";
import { isRecord, jsonIn } from "../../util/index.ts";
import type { ToolSpec, WireReply } from "../models/index.ts";

/** Each model's opening of a call, with enough of what follows to tell it from talk about the tag. */
const OPENINGS = [
  /<(?:\w{1,20}:)?(?:tool_call|function_calls)>(?=\s*(?:[{[<]|[\w.-]+\s*[<({])(?!\/))/,
  /<(?:function=[\w.-]+|invoke name="[\w.-]+")>(?=\s*[<{])/,
  /(?:\[TOOL_CALLS\]|<\|python_tag\|>)(?=\s*(?:[{[]|[\w.-]+[{[(]))/,
  /<[|｜](?:tool.calls?.(?:section.)?begin[|｜]>(?=\s*<|\w)|DSML[|｜]|channel\|>commentary to=)/,
];
const CLOSING = /<\/(?:\w{1,20}:)?(?:tool_call|function_calls|function|invoke)>/g;
/** Code and quotations are matched so that they are passed over. `json` and `python` open a call with no markup. */
const SCAN = new RegExp(
  [
    /(?<fence>```|~~~)[\s\S]*?(?:\k<fence>|$)|`[^`\n]*`|(?<=^|\n)>[^\n]*/,
    { source: `(?<tag>${OPENINGS.map(({ source }) => source).join("|")})` },
    /(?<=^|\n)[ \t]*(?:\[\s*)?\{\s*(?:"type":\s*"function",\s*)?["']name["']:\s*["'](?<json>[\w-]+)["'],\s*["'](?:arguments|parameters)["']/,
    /(?<=^|\n)\[?(?<python>[\w-]+)\((?:\w+ ?=|[{"'])/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "g",
);
const WRAPPER = /<\/?(?:\w{1,20}:)?(?:tool_call|function_calls)>|\[TOOL_CALLS\]|<\|python_tag\|>/;
const FUNCTION = /\s*<(?:function=|invoke name=")([\w.-]+)"?>([\s\S]*?)<\/(?:function|invoke)>\s*/gy;
const PARAMETER = /\s*<parameter(?:=| name=")([\w-]+)"?>\r?\n?([\s\S]*?)(?:\r?\n)?<\/parameter>\s*/gy;

/** Calls at the end of a reply, outside code, become real ones. If they cannot be read, the reply is malformed. */
export function recoverTextCalls(
  reply: WireReply,
  tools: readonly ToolSpec[],
  { answersInJson }: { answersInJson: boolean },
): WireReply {
  const last = reply.parts.findLast((part) => part.type === "text" && part.text.trim());
  if (reply.finish !== "stop" || last?.type !== "text" || tools.length === 0 || callsIn(reply.parts).length > 0)
    return reply;
  if (answersInJson && jsonIn(last.text) !== undefined) return reply;
  const start = startOfCalls(last.text, tools);
  if (start === undefined) return reply;
  const calls = last.text
    .slice(start)
    .split(WRAPPER)
    .filter((piece) => piece.trim())
    .flatMap((piece) => callsInMarkup(piece) ?? callsInJson(piece) ?? [undefined]);
  if (calls.length === 0 || !calls.every((call) => call !== undefined)) return { ...reply, finish: "malformed" };
  const parts = reply.parts.map((part) => (part === last ? { ...last, text: last.text.slice(0, start) } : part));
  return { ...reply, parts: [...parts, ...calls] };
}

function startOfCalls(text: string, tools: readonly ToolSpec[]): number | undefined {
  const end = text.trimEnd().slice(-1);
  const closed = [...text.matchAll(CLOSING)].at(-1)?.index ?? -1;
  let start: number | undefined;
  for (const { index, groups = {} } of text.matchAll(SCAN)) {
    const { tag, json, python } = groups;
    if (tag) {
      start ??= index;
      // A call in markup that is never closed has been broken off.
      if (/[>}\]]/.test(end) || index > closed) return start;
    } else if (/[>}\])]/.test(end) && start === undefined && tools.some(({ name }) => name === (json ?? python))) {
      return index;
    }
  }
  return undefined;
}

const callOf = (tool: string, input: unknown): ToolCall => ({
  type: "call",
  id: "",
  tool,
  input: typeof input === "string" ? input : JSON.stringify(input),
});

/** Undefined unless the matches make up the whole text. */
function wholly(text: string, pattern: RegExp): [name: string, content: string][] | undefined {
  const matches = [...text.matchAll(pattern)];
  const length = matches.reduce((sum, [match]) => sum + match.length, 0);
  return text.slice(length).trim() ? undefined : matches.map(([, name = "", content = ""]) => [name, content]);
}

/** Every value is text here. The tool reads it as what its schema wants. */
function callsInMarkup(text: string): (ToolCall | undefined)[] | undefined {
  return wholly(text, FUNCTION)?.map(([tool, body]) => {
    const parameters = wholly(body, PARAMETER);
    const input = parameters ? Object.fromEntries(parameters) : jsonIn(body);
    return isRecord(input) ? callOf(tool, input) : undefined;
  });
}

function callsInJson(text: string): (ToolCall | undefined)[] | undefined {
  // Mistral's form.
  const [, tool, input = ""] = /^\s*([\w-]+)(?:\[ARGS\])?(\{.*)$/s.exec(text) ?? [];
  if (tool) return isRecord(jsonIn(input)) ? [callOf(tool, input.trim())] : undefined;
  const written = jsonIn(text) ?? text.trim().split(/\n+/).map(jsonIn);
  return [written].flat().map((call) => {
    const { name, arguments: given, parameters } = isRecord(call) ? call : ({} as Record<string, unknown>);
    return typeof name === "string" ? callOf(name, given ?? parameters ?? {}) : undefined;
  });
}
