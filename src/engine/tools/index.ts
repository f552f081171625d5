// The tools, one a file. Each declares what a call will do, and the loop's pipeline does the rest.

import { misuse } from "../../protocol/index.ts";
import type { GitHub } from "../github/index.ts";
import type { Tool } from "../loop/index.ts";
import type { Web } from "../web/index.ts";
import type { Workspace } from "../workspace/index.ts";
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
import { moveFile } from "./move-file.ts";
import { readAgent } from "./read-agent.ts";
import { readFile } from "./read-file.ts";
import { runCommand } from "./run-command.ts";
import { searchFiles } from "./search-files.ts";
import { sendMessage } from "./send-message.ts";
import { setConcurrency } from "./set-concurrency.ts";
import { shellJob } from "./shell-job.ts";
import { startSession } from "./start-session.ts";
import { stopAgent } from "./stop-agent.ts";
import { waitAgents } from "./wait-agents.ts";
import { webSearch } from "./web-search.ts";
import { writeSection } from "./write-section.ts";

export { adoptTool, type CustomTool } from "./custom.ts";
export { adoptMcpTool } from "./mcp-tool.ts";

export interface Toolbox {
  /** A definition may list fewer of these. */
  workspace: Tool[];
  /** Only for a kind that lists them. Each can do no more than the workspace tool that it is `like`. */
  special: { tool: Tool; like: string }[];
  delegation: Tool[];
  /** Unset where no other process could do this session's work. */
  startSession?: Tool;
  sendMessage: Tool;
  askUser: Tool;
}

// By name, so that settings and agent files can be checked before there is a session to make the tools for.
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
const SPECIAL = {
  github_map: { make: githubMap, like: "fetch_url" },
  github_read: { make: githubRead, like: "fetch_url" },
  write_section: { make: writeSection, like: "edit_file" },
};
const OF_THE_FLEET = [waitAgents, listAgents, readAgent, stopAgent, setConcurrency];

export const toolboxFor = (
  means: Workspace & { web: Web; github: GitHub },
  own: readonly Tool[],
  { hasShell, startsSessions }: { hasShell: boolean; startsSessions: boolean },
): Toolbox => ({
  workspace: [
    ...Object.values(WORKSPACE)
      .filter((make) => hasShell || (make !== runCommand && make !== shellJob))
      .map((make) => make(means)),
    ...own,
  ],
  special: Object.values(SPECIAL).map(({ make, like }) => ({ tool: make(means), like })),
  delegation: [delegateTask(means), ...OF_THE_FLEET],
  startSession: startsSessions ? startSession : undefined,
  sendMessage,
  askUser,
});

export function toolNamesWith(own: readonly Tool[]): string[] {
  const others = [...OF_THE_FLEET, startSession, sendMessage, askUser, ...own].map(({ name }) => name);
  const names = [...Object.keys({ ...WORKSPACE, ...SPECIAL }), "delegate_task", ...others];
  const twice = names.find((name, index) => names.indexOf(name) < index);
  if (twice) throw misuse(`There is already a tool called ${twice}.`);
  return names;
}
export { checkDelegation } from "./delegation.ts";
