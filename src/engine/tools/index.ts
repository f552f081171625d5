// The tools, one a file. Each declares what a call will do, and the loop's pipeline does the rest.

import { misuse } from "../../protocol/index.ts";
import type { Toolbox } from "../agents/index.ts";
import type { Tool } from "../loop/index.ts";
import { askUser } from "./ask-user.ts";
import { createFile } from "./create-file.ts";
import { delegateTask } from "./delegate-task.ts";
import { deleteFile } from "./delete-file.ts";
import { editFile } from "./edit-file.ts";
import { fetchUrl } from "./fetch-url.ts";
import { githubMap } from "./github-map.ts";
import { githubRead } from "./github-read.ts";
import { listAgents } from "./list-agents.ts";
import { listDir } from "./list-dir.ts";
import { mapTask } from "./map-task.ts";
import { moveFile } from "./move-file.ts";
import { readAgent } from "./read-agent.ts";
import { readFile } from "./read-file.ts";
import { runCommand } from "./run-command.ts";
import { searchFiles } from "./search-files.ts";
import { sendMessage } from "./send-message.ts";
import type { ToolServices } from "./services.ts";
import { setConcurrency } from "./set-concurrency.ts";
import { shellJob } from "./shell-job.ts";
import { startSession } from "./start-session.ts";
import { stopAgent } from "./stop-agent.ts";
import { useSkill } from "./use-skill.ts";
import { waitAgents } from "./wait-agents.ts";
import { webSearch } from "./web-search.ts";
import { writeSection } from "./write-section.ts";

export { adoptTool, type CustomTool } from "./custom.ts";
export { checkDelegation, checkMapRequest } from "./delegation.ts";
export { adoptMcpTool } from "./mcp-tool.ts";

// By name, so that settings and agent files can be checked before there is a session to make the tools for.

/** Every agent gets these, unless its definition lists fewer. Most new tools belong here. */
const WORKSPACE = {
  read_file: readFile,
  list_dir: listDir,
  search_files: searchFiles,
  create_file: createFile,
  edit_file: editFile,
  move_file: moveFile,
  delete_file: deleteFile,
  run_command: runCommand,
  shell_job: shellJob,
  fetch_url: fetchUrl,
  web_search: webSearch,
};
/** Only a definition that lists one gets it, and only if its parent has the tool that it is `like`. */
const SPECIAL = {
  github_map: { make: githubMap, like: "fetch_url" },
  github_read: { make: githubRead, like: "fetch_url" },
  write_section: { make: writeSection, like: "edit_file" },
};
/** Every agent that may delegate gets these. */
const FLEET = {
  wait_agents: waitAgents,
  list_agents: listAgents,
  read_agent: readAgent,
  stop_agent: stopAgent,
  set_concurrency: setConcurrency,
};
/** Each of these has a rule of its own in `agents/toolbox.ts`, so listing one here offers it to nobody. */
const OTHERS = {
  delegate_task: delegateTask,
  start_session: startSession,
  send_message: sendMessage,
  ask_user: askUser,
};

/** A program may have had a tool of such a name before it was built in, and keeps it. */
const NEWER = { map_task: mapTask, use_skill: useSkill };

const unlessOwn = (name: keyof typeof NEWER, services: ToolServices, own: readonly Tool[]): Tool | undefined =>
  own.some((tool) => tool.name === name) ? undefined : NEWER[name](services);

export const toolboxFor = (
  services: ToolServices,
  own: readonly Tool[],
  { hasShell, startsSessions }: { hasShell: boolean; startsSessions: boolean },
): Toolbox => ({
  workspace: [
    ...Object.values(WORKSPACE)
      .filter((make) => hasShell || (make !== runCommand && make !== shellJob))
      .map((make) => make(services)),
    ...own,
  ],
  special: Object.values(SPECIAL).map(({ make, like }) => ({ tool: make(services), like })),
  delegateTask: delegateTask(services),
  mapTask: unlessOwn("map_task", services, own),
  useSkill: unlessOwn("use_skill", services, own),
  fleet: Object.values(FLEET).map((make) => make(services)),
  startSession: startsSessions ? startSession(services) : undefined,
  sendMessage: sendMessage(),
  askUser: askUser(services),
});

export function toolNamesWith(own: readonly Tool[]): string[] {
  const names = [...Object.keys({ ...WORKSPACE, ...SPECIAL, ...FLEET, ...OTHERS }), ...own.map(({ name }) => name)];
  const twice = names.find((name, index) => names.indexOf(name) < index);
  if (twice) throw misuse(`There is already a tool called ${twice}.`);
  return [...new Set([...names, ...Object.keys(NEWER)])];
}
