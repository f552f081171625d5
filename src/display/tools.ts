// What people see of a tool call, on every surface.
import { oneLine } from "../text/index.ts";

/** Of a result: its first lines, its last, how many it has, or nothing. */
export type ResultPreview = "start" | "end" | "count" | "none";

const DISPLAYS: Record<string, [title: string, preview: ResultPreview]> = {
  read_file: ["Read", "count"],
  list_dir: ["List", "count"],
  search_files: ["Search", "start"],
  create_file: ["Write", "none"],
  edit_file: ["Edit", "none"],
  move_file: ["Move", "none"],
  delete_file: ["Delete", "none"],
  run_command: ["Run", "end"],
  use_skill: ["Skill", "count"],
  shell_job: ["Check job", "end"],
  write_section: ["Write section", "none"],
  web_search: ["Search the web", "none"],
  fetch_url: ["Fetch", "count"],
  github_map: ["Map", "count"],
  github_read: ["Read", "count"],
  delegate_task: ["Delegate", "none"],
  map_task: ["Map", "none"],
  start_session: ["Start a session", "none"],
  wait_agents: ["Wait for agents", "none"],
  list_agents: ["List agents", "none"],
  read_agent: ["Read the result of", "none"],
  stop_agent: ["Stop", "none"],
  send_message: ["Message", "start"],
  set_concurrency: ["Set concurrency", "start"],
  ask_user: ["Ask", "start"],
};

export function toolDisplay(tool: string): { title: string; preview: ResultPreview } {
  const [title, preview] = (Object.hasOwn(DISPLAYS, tool) && DISPLAYS[tool]) || [tool, "start"];
  return { title, preview };
}

export const isWebSearch = (tool: string): boolean => tool === "web_search";

export const asksUser = (tool: string): boolean => tool === "ask_user";

/** What the user said to a question of the agent's. */
export const answerIn = ({ tool, text }: { tool: string; text: string }): string | undefined =>
  asksUser(tool) ? /^Answer: (.*)/s.exec(text)?.[1] : undefined;

export const writesDocument = (tool: string): boolean => tool === "create_file" || tool === "write_section";

/** That a command succeeded is shown by its mark. */
export const withoutExitZero = (output: string): string => output.replace(/\n?^\[exit code 0.*\]$/m, "");

/** Why a call could not be carried out. A command that ran and failed has no such error. */
export const errorIn = ({ ok, text }: { ok: boolean; text: string }): string | undefined =>
  ok ? undefined : /^Error: (.*)/s.exec(text)?.[1];

/** Whatever the tool, a refusal is a sentence that is worth reading. */
export function refusalIn(end: { tool: string; ok: boolean; text: string }): string | undefined {
  const text = errorIn(end) ?? (end.ok || toolDisplay(end.tool).preview === "end" ? undefined : end.text);
  return text && oneLine(text.replace(/ Do not try to get around it\.$/, ""), 400);
}
