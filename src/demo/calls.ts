// The tool calls that the script is written in.
import { TEST_COMMAND } from "./project.ts";

export interface Call {
  tool: string;
  input?: object;
}

export interface Line {
  text?: string;
  calls?: Call[];
}

export const read = (path: string): Call => ({ tool: "read_file", input: { path } });
export const list = (path: string): Call => ({ tool: "list_dir", input: { path } });
export const search = (pattern: string): Call => ({ tool: "search_files", input: { pattern } });
export const edit = (path: string, from: string, to: string): Call => ({
  tool: "edit_file",
  input: { path, old_text: from, new_text: to },
});
export const runTests: Call = { tool: "run_command", input: { command: TEST_COMMAND } };

export const testsPassed = (news: string): boolean => /^\[exit code 0\b/m.test(news);
export const wasEdited = (news: string): boolean => /^Edited /m.test(news);
