// What an agent file says about tools. Anything ambiguous grants less access, never more.
import type { Definition, Restriction } from "../../../protocol/index.ts";
import { oneLine } from "../../../text/index.ts";
import { keywordIn } from "../../../util/index.ts";
import { type Field, listOf, mapOf, withoutComments } from "./front-matter.ts";
import { toolsNamed, toolsResembling } from "./names.ts";

type Action = Restriction["action"];

const ACTIONS = ["allow", "ask", "deny"] as const;

export class Access {
  readonly unknown: Set<string> = new Set();
  readonly #known: readonly string[];
  readonly #restrictions: Restriction[] = [];
  /** Denials win, wherever they are in the file. */
  readonly #denials: Restriction[] = [];
  #tools?: string[];

  constructor(known: readonly string[]) {
    this.#known = known;
  }

  /** A list of all that it may use, or a map of switches over the defaults. */
  allowOnly(field: Field): void {
    if (mapOf(field)) {
      this.setEach(field);
      return;
    }
    const [text = "", exceptions = ""] = withoutComments(field.text).split(
      /\b(?:except|excluding|but not|without)\b(?![^(]*\))/i,
    );
    this.#denyEach(listOf({ text: exceptions }));
    // `Bash (git diff)` must not grant all of Bash.
    const entries = listOf({ text: text.replace(/(?<=[\w*])[ \t]+\(/g, "(") }).map(splitEntry);
    const isAll = /^\W*all( tools)?\W*$/i.test(text) || (!text.trim() && !field.text.trim().startsWith("#"));
    if (isAll || entries.some(({ name }) => name === "*")) return;
    const granted = entries.map(({ name, patterns }) => ({ tools: this.#called(name, false), patterns }));
    const tools = [...new Set(granted.flatMap((entry) => entry.tools))];
    for (const tool of tools) {
      const patterns = granted.flatMap((entry) => (entry.tools.includes(tool) ? entry.patterns : []));
      if (patterns.includes("*") || tool === "shell_job") continue;
      this.#restrictions.push({ tool, pattern: "*", action: "deny" });
      for (const pattern of patterns) this.#restrictions.push({ tool, pattern, action: "allow" });
    }
    this.#tools = tools.filter((tool) => this.#tools?.includes(tool) ?? true);
  }

  /** A list, or a map whose keys are denied unless they are switched off. */
  deny(field: Field): void {
    const map = mapOf(field);
    this.#denyEach(map ? Object.keys(map).filter((name) => map[name] !== false) : listOf(field));
  }

  /** A map from tools to an action or a switch, or to a map from patterns to one. */
  setEach(field: Field): void {
    const entries = Object.entries(mapOf(field) ?? { "*": listOf(field)[0] ?? "allow" });
    // Claude Code's settings have a list for each action.
    for (const action of ["ask", "deny"] as const)
      for (const [name, list] of entries)
        if (keywordIn(ACTIONS, name) === action) this.#denyEach(listOf({ text: String(list ?? "") }), action);
    const rules = entries.flatMap(([name, value]) => {
      if (keywordIn(ACTIONS, name)) return [];
      const patterns = value && typeof value === "object" ? Object.entries(value) : [["*", value] as const];
      return patterns.map(([pattern, action]) => ({ name, pattern, action: actionOf(action) }));
    });
    const switchedOn = rules
      .filter(({ name, pattern, action }) => action === "allow" && pattern === "*" && name !== "*")
      .flatMap(({ name }) => this.#called(name, false));
    for (const { name, pattern, action } of rules) {
      const own = this.#called(name, false);
      // To switch `write` off switches `edit` off too, unless that is switched on by name.
      const applies = ({ tool }: Restriction) =>
        name === "*" || pattern !== "*" || own.includes(tool) || (action !== "allow" && !switchedOn.includes(tool));
      this.#restrictions.push(...this.#restrict(name, pattern, action).filter(applies));
    }
  }

  get toolSettings(): Pick<Definition, "tools" | "without" | "restrictions"> {
    const all = [...this.#restrictions, ...this.#denials];
    const isShut = (tool: string) => {
      const own = all.filter((restriction) => restriction.tool === tool);
      const last = own.findLastIndex(({ pattern }) => pattern === "*");
      return last >= 0 && own.slice(last).every(({ action }) => action === "deny");
    };
    const without = [...new Set(all.map(({ tool }) => tool))].filter(isShut);
    return { tools: this.#tools, without, restrictions: all };
  }

  #denyEach(entries: readonly string[], action: Action = "deny"): void {
    for (const { name, patterns } of entries.map(splitEntry)) {
      for (const pattern of patterns) this.#denials.push(...this.#restrict(name, pattern, action));
    }
  }

  #restrict(name: string, pattern: string, action: Action): Restriction[] {
    const tools = this.#called(name, true).filter((tool) => tool !== "shell_job" || pattern === "*");
    return tools.map((tool) => ({ tool, pattern, action }));
  }

  #called(name: string, toWithhold: boolean): string[] {
    const tools = toolsNamed(name, this.#known, toWithhold);
    if (tools || name === "*") return tools ?? [];
    this.unknown.add(oneLine(name, 60));
    return toWithhold ? toolsResembling(name, this.#known) : [];
  }
}

function actionOf(value: unknown): Action {
  const word = String(value);
  return keywordIn(ACTIONS, word) ?? (keywordIn(["true", "yes", "on"], word) ? "allow" : "deny");
}

/** As in `Read`, `Bash(git diff:*)`, `WebFetch(domain:example.com)` and `Agent(a, b)`. */
function splitEntry(entry: string): { name: string; patterns: string[] } {
  const [, name = entry, inner] = /^([^(]+)\((.*?)\)?$/s.exec(entry) ?? [];
  const patterns = inner?.split(",").map((pattern) =>
    pattern
      .trim()
      .replace(/^domain:/, "")
      .replace(/:\*$/, "*"),
  );
  return { name, patterns: patterns ?? ["*"] };
}
