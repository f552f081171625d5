// A call as a hook expects to see it: under Claude Code's name for the tool, with that one's fields.
import { isRecord } from "../../util/index.ts";
import type { Action } from "../loop/index.ts";

type Fields = Record<string, unknown>;

export interface CallView {
  name: string;
  /** Other names that a matcher may know it by. */
  aliases: string[];
  input: Fields;
}

/** The first name is the one that a hook is told. The fields are Flotilla's, and what they are called there. */
const TOOLS: Record<string, [names: string[], fields: Record<string, string>]> = {
  run_command: [["Bash"], { background: "run_in_background", timeout_seconds: "timeout" }],
  read_file: [["Read"], { path: "file_path" }],
  create_file: [["Write"], { path: "file_path" }],
  edit_file: [["Edit"], { path: "file_path", old_text: "old_string", new_text: "new_string" }],
  write_section: [["Write"], { path: "file_path" }],
  search_files: [["Grep", "Glob"], {}],
  list_dir: [["LS"], {}],
  fetch_url: [["WebFetch"], {}],
  web_search: [["WebSearch"], {}],
  delegate_task: [["Agent", "Task"], { task: "prompt", agent: "subagent_type", background: "run_in_background" }],
  map_task: [["Agent", "Task"], { task: "prompt", agent: "subagent_type" }],
  use_skill: [["Skill"], { name: "skill", arguments: "args" }],
  ask_user: [["AskUserQuestion"], {}],
};

const entryFor = (tool: string) => (Object.hasOwn(TOOLS, tool) ? TOOLS[tool] : undefined);

const renamed = (input: Fields, names: Record<string, string>): Fields =>
  Object.fromEntries(
    Object.entries(input).map(([key, value]) => [Object.hasOwn(names, key) ? names[key] : key, value]),
  );

/** A move or a deletion has no name there. Beforehand it is shown as a write to each of its files, so that no guard misses it. */
export function viewsOf(
  tool: string,
  { input: given, effects }: Pick<Action, "input" | "effects">,
  isBefore: boolean,
): CallView[] {
  const input = isRecord(given) ? given : {};
  const { reads = [], writes = [] } = effects;
  const entry = entryFor(tool);
  if (!entry && isBefore && writes.length > 0)
    return writes.map(({ written }) => ({
      name: "Write",
      aliases: [tool],
      input: { file_path: written, content: "" },
    }));
  const [[name = tool, ...aliases] = [], fields = {}] = entry ?? [];
  const path = "path" in input && { path: [...writes, ...reads][0]?.written };
  const timeout = typeof input.timeout_seconds === "number" &&
    name === "Bash" && { timeout_seconds: 1000 * input.timeout_seconds };
  return [{ name, aliases: [...aliases, tool], input: renamed({ ...input, ...path, ...timeout }, fields) }];
}

/** The arguments that a hook's `updatedInput` stands for. Undefined for a call that it has not seen as it is. */
export function inputFrom(tool: string, view: CallView, updated: Fields): string | undefined {
  const [, fields] = entryFor(tool) ?? [];
  if (!fields) return view.name === tool ? JSON.stringify(updated) : undefined;
  const input = renamed(updated, Object.fromEntries(Object.entries(fields).map(([own, other]) => [other, own])));
  if (view.name !== "Bash") return JSON.stringify(input);
  const { description: _, timeout_seconds: ms, ...rest } = input;
  return JSON.stringify({ ...rest, timeout_seconds: typeof ms === "number" ? ms / 1000 : undefined });
}
