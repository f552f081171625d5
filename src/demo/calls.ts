// The tool calls that the script is written in.
import { TEST_COMMAND } from "./project.ts";

export interface ToolCall {
  tool: string;
  input?: object;
}

export interface Reply {
  text?: string;
  calls?: ToolCall[];
}

export const read = (path: string): ToolCall => ({ tool: "read_file", input: { path } });
export const list = (path: string): ToolCall => ({ tool: "list_dir", input: { path } });
export const search = (pattern: string): ToolCall => ({ tool: "search_files", input: { pattern } });
export const edit = (path: string, from: string, to: string): ToolCall => ({
  tool: "edit_file",
  input: { path, old_text: from, new_text: to },
});
export const runTests: ToolCall = { tool: "run_command", input: { command: TEST_COMMAND } };

export const testsPassed = (input: string): boolean => /^\[exit code 0\b/m.test(input);
export const wasEdited = (input: string): boolean => /^Edited /m.test(input);
