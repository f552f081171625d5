// What other agents call Flotilla's tools and models.
import { distance } from "fastest-levenshtein";
import { isOnServer } from "../../policy/index.ts";

const WRITING = ["create_file", "edit_file", "move_file", "delete_file", "write_section"];
const SHELL = ["run_command", "shell_job"];

/** Other names are in lower case, without `_`. Those that stand for nothing have no counterpart, and need no warning. */
const TOOLS: [names: string, granted: string[], withheld?: string[]][] = [
  ["read readmanyfiles notebookread view", ["read_file"]],
  ["write writefile", ["create_file"], WRITING],
  ["edit multiedit replace patch applypatch editfiles", ["edit_file"], WRITING],
  ["grep grepsearch searchfilecontent search", ["search_files"]],
  ["glob find", ["search_files", "list_dir"], ["search_files"]],
  ["ls list listdirectory", ["list_dir"]],
  ["bash shell runshellcommand execute", SHELL],
  ["bashoutput killshell killbash", ["shell_job"]],
  ["webfetch fetch", ["fetch_url"], ["fetch_url", "github_map", "github_read"]],
  ["websearch googlewebsearch", ["web_search"]],
  ["agent task", ["delegate_task"]],
  ["askuserquestion question", ["ask_user"]],
  ["skill", ["use_skill"]],
  ["todowrite todoread writetodos notebookedit", []],
];

const fold = (name: string): string => name.toLowerCase().replace(/[-_]/g, "");

const ALIASES = new Map(TOOLS.flatMap(([names, ...tools]) => names.split(" ").map((name) => [name, tools] as const)));

/** The tools that a name stands for, or undefined if it is unknown. Denying one also denies closely related tools. */
export function toolsNamed(name: string, known: readonly string[], toWithhold: boolean): string[] | undefined {
  if (name === "*" || fold(name) === "all") return toWithhold ? [...known] : undefined;
  // A server's tools are not known until it has started, so the name is kept, to be matched then.
  if (isOnServer(name, known)) return [name];
  const own = known.filter((tool) =>
    name.endsWith("*") ? tool.toLowerCase().startsWith(name.slice(0, -1).toLowerCase()) : fold(tool) === fold(name),
  );
  if (own.length > 0) return own;
  const [granted, withheld = granted] = ALIASES.get(fold(name)) ?? [];
  return toWithhold ? withheld : granted;
}

/** What a misspelt name may stand for, so that a typo in a denial still denies. */
export const toolsResembling = (name: string, known: readonly string[]): string[] =>
  [...known, ...ALIASES.keys()]
    .filter((other) => distance(fold(other), fold(name)) <= (name.length > 4 ? 2 : 1))
    .flatMap((other) => toolsNamed(other, known, true) ?? []);

const SIZES: Record<string, string> = {
  haiku: "small",
  sonnet: "medium",
  opus: "large",
  fable: "large",
  flash: "small",
  pro: "large",
};
const MAKERS: [RegExp, string][] = [
  [/^claude-/, "anthropic"],
  [/^gemini-/, "google"],
  [/^(gpt-|o\d)/, "openai"],
];

/** A size, `inherit` or `provider/id`, or undefined if it is unknown. */
export function modelNamed(name: string): string | undefined {
  const word = name.toLowerCase().replace(/\[\w+\]$/, "");
  if (/^(large|medium|small|inherit)$/.test(word)) return word;
  if (Object.hasOwn(SIZES, word)) return SIZES[word];
  if (/^[^\s/]+\/\S+$/.test(name)) return name;
  const maker = MAKERS.find(([pattern]) => pattern.test(word))?.[1];
  return maker && `${maker}/${word}`;
}
