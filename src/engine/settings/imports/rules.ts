// Turns a rule of Claude Code's into Flotilla's. One that cannot be kept exactly is kept stricter, and says so.
import { kindName } from "../../../protocol/index.ts";
import { escapeGlob, isMcpName, NETWORK, READING, WRITING } from "../../policy/index.ts";
import { toolsNamed, toolsResembling } from "../agent-files/names.ts";

export interface RulePlace {
  /** The workspace, and the folder that a path with one slash before it starts from. */
  cwd: string;
  root: string;
  /** The settings are those of a project above the workspace. */
  isAbove?: boolean;
}

export interface Translation {
  rules: string[];
  /** Follows the rule, where it is not kept as it was meant. */
  remark?: string;
}

const READS = /^(read|notebookread|grep|glob|ls)$/;
const WRITES = /^(edit|multiedit|write|notebookedit)$/;

/** `restricts` is true of a rule that denies or asks. */
export function translateRule(text: string, restricts: boolean, place: RulePlace): Translation {
  const [, name = "", inner = ""] = /^([\w*-]+)\s*(?:\((.*)\))?$/s.exec(text.trim()) ?? [];
  if (!name)
    return widened(/^[\w-]*/.exec(text.trim())?.[0] ?? "", restricts, "is not of the form Tool or Tool(pattern)");
  const [tool, pattern] = [name.toLowerCase(), inner.trim() === "*" ? "" : inner.trim()];
  if (isMcpName(name))
    return pattern ? widened(name, restricts, "has a pattern, which an MCP tool cannot take") : { rules: [name] };
  if (!pattern) return wholeTool(name, restricts);
  if (tool === "bash") return { rules: commandRules(pattern, restricts) };
  if (READS.test(tool) || WRITES.test(tool)) return pathRules(tool, pattern, restricts, place);
  if (tool === "agent" || tool === "task")
    return {
      rules: [
        `delegate_task(${pattern.includes("*") ? pattern.toLowerCase().replace(/\s+/g, "-") : kindName(pattern)})`,
      ],
    };
  if (tool === "skill") return { rules: [`use_skill(${pattern.replace(/[ :]\*$/, "").toLowerCase()})`] };
  const [, domain] = (tool === "webfetch" && /^domain:\s*(\S+)$/i.exec(pattern.toLowerCase())) || [];
  if (domain) return { rules: [`fetch_url(${domain})`, ...(restricts ? [`${NETWORK}(${domain})`] : [])] };
  return widened(name, restricts, "has a pattern that is not understood");
}

function widened(name: string, restricts: boolean, why: string): Translation {
  const rules = !restricts || !name ? [] : isMcpName(name) ? [name] : wholeTool(name, true).rules;
  return { rules, remark: rules.length > 0 ? `${why}, so it holds for all of ${name}` : `${why}, so it is not loaded` };
}

function wholeTool(name: string, restricts: boolean): Translation {
  // A rule on writing with no path would open the whole machine.
  if (!restricts && WRITES.test(name.toLowerCase())) return { rules: [`${WRITING}(./**)`] };
  if (!restricts && READS.test(name.toLowerCase())) return { rules: [] };
  if (name === "*")
    return { rules: restricts ? ["*"] : [], remark: restricts ? undefined : "allows too much, so it is not loaded" };
  const rules = toolsNamed(name, [], restricts);
  if (rules) return { rules };
  const alike = restricts ? [...new Set(toolsResembling(name, []))] : [];
  const outcome = alike.length > 0 ? `so it is taken for ${alike.join(", ")}` : "so it is not loaded";
  return { rules: alike, remark: `names no tool that Flotilla has, ${outcome}` };
}

/** `ls:*` and `ls *` both match a bare `ls`, which only an allow rule does by itself. */
function commandRules(pattern: string, restricts: boolean): string[] {
  const command = pattern.replace(/:\*$/, " *");
  return [command, ...(restricts && command.endsWith(" *") ? [command.slice(0, -2)] : [])].map(
    (each) => `run_command(${each})`,
  );
}

function pathRules(tool: string, pattern: string, restricts: boolean, { cwd, root, isAbove }: RulePlace): Translation {
  if (pattern.startsWith("!")) return { rules: [], remark: "is an exception, which is not kept" };
  if (!restricts && tool !== "read" && tool !== "edit")
    return { rules: [], remark: "takes no path in Claude Code either, so it is not loaded" };
  const fromRoot = (path: string) => (root === cwd ? `.${path}` : escapeGlob(root) + path);
  let paths = [pattern];
  if (pattern.startsWith("//")) paths = [pattern.slice(1)];
  else if (pattern.startsWith("/")) paths = [fromRoot(pattern)];
  // It was written for work that starts at the project's top.
  else if (restricts && isAbove && !pattern.startsWith("~"))
    paths.push(fromRoot(/\/./.test(pattern) ? `/${pattern.replace(/^\.\//, "")}` : `/**/${pattern}`));
  const tools = READS.test(tool) ? [READING, ...(restricts ? [WRITING] : [])] : [WRITING];
  return { rules: tools.flatMap((each) => paths.map((path) => `${each}(${path})`)) };
}
