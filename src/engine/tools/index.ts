// The tools, one a file. Each declares what a call will do, and the loop's pipeline does the rest.
import { misuse } from "../../protocol/index.ts";
import type { Tool } from "../agent/index.ts";
import type { Workspace } from "../workspace/index.ts";
import { askUser } from "./ask-user.ts";
import { createFile } from "./create-file.ts";
import { delegateTask } from "./delegate-task.ts";
import { deleteFile } from "./delete-file.ts";
import { editFile } from "./edit-file.ts";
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
import { stopAgent } from "./stop-agent.ts";
import { waitAgents } from "./wait-agents.ts";

export { adoptTool, type CustomTool } from "./custom.ts";

export interface Toolbox {
  /** A definition may list fewer of these. */
  workspace: Tool[];
  delegation: Tool[];
  sendMessage: Tool;
  askUser: Tool;
}

export function toolboxFor(workspace: Workspace, own: readonly Tool[]): Toolbox {
  const standard = [readFile, listDir, searchFiles, createFile, editFile, moveFile, deleteFile, runCommand, shellJob];
  const toolbox = {
    workspace: [...standard.map((make) => make(workspace)), ...own],
    delegation: [delegateTask(workspace), waitAgents, listAgents, readAgent, stopAgent, setConcurrency],
    sendMessage,
    askUser,
  };
  const twice = namesIn(toolbox).find((name, index, names) => names.indexOf(name) < index);
  if (twice) throw misuse(`There is already a tool called ${twice}.`);
  return toolbox;
}

export const namesIn = ({ workspace, delegation, sendMessage, askUser }: Toolbox): string[] =>
  [...workspace, ...delegation, sendMessage, askUser].map(({ name }) => name);
