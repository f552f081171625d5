// What people see of a tool call, on every surface.
import { oneLine } from "./text.ts";

/** Of a result: its first lines, its last, how many it has, or nothing. */
export type Glimpse = "start" | "end" | "count" | "none";

const LOOKS: Record<string, [title: string, glimpse: Glimpse]> = {
  read_file: ["Read", "count"],
  list_dir: ["List", "count"],
  search_files: ["Search", "start"],
  create_file: ["Write", "none"],
  edit_file: ["Edit", "none"],
  move_file: ["Move", "none"],
  delete_file: ["Delete", "none"],
  run_command: ["Run", "end"],
  shell_job: ["Check job", "end"],
  write_section: ["Write section", "none"],
  web_search: ["Search the web", "none"],
  fetch_url: ["Fetch", "count"],
  github_map: ["Map", "count"],
  github_read: ["Read", "count"],
  delegate_task: ["Delegate", "none"],
  start_session: ["Start a session", "none"],
  wait_agents: ["Wait for agents", "none"],
  list_agents: ["List agents", "none"],
  read_agent: ["Read the result of", "none"],
  stop_agent: ["Stop", "none"],
  send_message: ["Message", "start"],
  set_concurrency: ["Set concurrency", "start"],
  ask_user: ["Ask", "start"],
};

export function toolLook(tool: string): { title: string; glimpse: Glimpse } {
  const [title, glimpse] = (Object.hasOwn(LOOKS, tool) && LOOKS[tool]) || [tool, "start"];
  return { title, glimpse };
}

export const isWebSearch = (tool: string): boolean => tool === "web_search";

/** Whatever the tool, a refusal is a sentence that is worth reading. A command that ran and failed has none. */
export function refusalIn({ tool, ok, text }: { tool: string; ok: boolean; text: string }): string | undefined {
  if (ok || (toolLook(tool).glimpse === "end" && !text.startsWith("Error: "))) return undefined;
  return oneLine(text.replace(/^Error: | Do not try to get around it\.$/g, ""), 400);
}
