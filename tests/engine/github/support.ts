// A session whose GitHub is the mock, and an agent of the github kind to make calls as.

import { call } from "../../support/library.ts";
import { openTools, type ToolsOptions } from "../../support/tools.ts";
import { type Files, type MockOptions, mockGitHub, type Repo } from "./mock.ts";

export const map = (repo = "acme/tool", more: object = {}) => call("github_map", { repo, ...more });
export const read = (path: string, more: object = {}) => call("github_read", { repo: "acme/tool", path, ...more });

export const numbered = (count: number, pathOf: (index: number) => string): Files =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [pathOf(index), `text ${index}\n`]));

export const TOOL: Repo = {
  description: "A fine tool",
  files: { "README.md": "# Tool\n", "src/index.ts": "main();\n" },
};

interface Options extends MockOptions, ToolsOptions {
  repos?: Record<string, Repo>;
  token?: string;
}

export async function openGitHub(tool: Repo = TOOL, options: Options = {}) {
  const { repos, token, mostEntries, prefix, intercept, ...rest } = options;
  const api = await mockGitHub({ "acme/tool": tool, ...repos }, { mostEntries, prefix, intercept });
  const driver = await openTools({ ...rest, settings: { github: { baseUrl: api.url, token } } });
  const reader = () => driver.subAgent({ agent: "github" });
  const warnings = () => driver.events.flatMap((event) => (event.type === "warning" ? event.text : []));
  return { ...driver, ...reader(), main: driver, api, reader, warnings };
}
