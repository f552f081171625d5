// Takes a shell command apart, so that each part can be judged by itself.
import { type Command, forEachChild, parse, type Redirect, type SyntaxNode, type Word } from "unbash";
import { refusal } from "../../protocol/index.ts";
import { type Route, routesIn } from "./routes.ts";

export interface Argument {
  value: string;
  /** `dynamic`: only running it would tell its value. */
  kind: "literal" | "glob" | "dynamic";
  /** The `cd`s that lead to the folder in which it is used, if they are known. */
  route?: readonly string[];
}

/** One simple command. */
export interface Part {
  /** Its assignments and words, as rules are matched against them. */
  text: string;
  words: Argument[];
  assigns: boolean;
}

export interface Script {
  parts: Part[];
  /** The targets of its redirections. */
  reads: Argument[];
  writes: Argument[];
  /** It has syntax errors, or constructs that can set variables or run code out of sight. */
  obscure: boolean;
}

const OBSCURE = /^(Function|Coproc|For|Select|TestCommand|FileDescriptorVariable|Arithmetic\w+)$/;
const DYNAMIC =
  /^(SimpleExpansion|ParameterExpansion|CommandExpansion|ArithmeticExpansion|ProcessSubstitution|LocaleString)$/;
const PATTERN = /^(Glob|BraceExpansion|ExtendedGlob)$/;
/** Less than the depth at which the parser stops looking, and than what the stack holds. */
const DEEPEST_NODE = 500;

export const valuesOf = (words: readonly Argument[]): string[] => words.map(({ value }) => value);

export function parseScript(command: string): Script {
  const script: Script = { parts: [], reads: [], writes: [], obscure: false };
  const tree = parse(command);
  const routes = routesIn(tree);
  walk(tree, (node) => {
    if (node.type === "Command") script.parts.push(partOf(node, routes.get(node)));
    if (node.type === "Redirect") addRedirect(script, node, routes.get(node));
    const computes = node.type === "ParameterExpansion" && (node.operation || node.index || node.prefix === "!");
    if (OBSCURE.test(node.type) || computes || (node.type === "Script" && node.errors?.length)) script.obscure = true;
  });
  return script;
}

function walk(node: SyntaxNode, visit: (node: SyntaxNode) => void, depth = 0): void {
  if (depth > DEEPEST_NODE) throw refusal("The command is nested too deeply to be checked. Put it in a script file.");
  visit(node);
  forEachChild(node, (child) => walk(child, visit, depth + 1));
}

function argumentOf(word: Word): Argument {
  const types: string[] = [];
  walk(word, ({ type }) => types.push(type));
  const has = (pattern: RegExp) => types.some((type) => pattern.test(type));
  // `~name` and `~-` stand for folders that only the shell knows.
  const dynamic = has(DYNAMIC) || /^~[^/]/.test(word.text);
  return { value: word.value, kind: dynamic ? "dynamic" : has(PATTERN) ? "glob" : "literal" };
}

function partOf({ name, args, prefix }: Command, route?: Route): Part {
  const words = [...(name ? [name] : []), ...args].map(
    (word): Argument => ({
      ...(word.type === "Word" ? argumentOf(word) : { value: word.text, kind: "dynamic" }),
      route,
    }),
  );
  const assignments = prefix.flatMap((item) => (item.type === "Assignment" ? item.text : []));
  return {
    text: [...assignments, ...valuesOf(words)].join(" "),
    words,
    assigns: assignments.length > 0,
  };
}

function addRedirect(script: Script, { operator, target }: Redirect, route?: Route): void {
  if (!target || /^\/dev\/(null|stdout|stderr)$/.test(target.value)) return;
  if (operator.endsWith("&") && /^(\d+-?|-)$/.test(target.value)) return;
  // Bash opens a connection for these, though no such file exists.
  if (/^\/dev\/(tcp|udp)\//.test(target.value)) script.obscure = true;
  (operator === "<" ? script.reads : script.writes).push({ ...argumentOf(target), route });
}

const WRAPPERS = /^(sudo|doas|env|command|builtin|exec|nohup|nice|time|timeout|stdbuf|xargs|setsid|watch|find|npx)$/;
const SHELLS = /^((ba|da|z|k)?sh|eval)$/;
const MAX_WRAPPER_WORDS = 24;
const DEEPEST_SHELL = 4;

const programOf = (words: readonly Argument[]): string => words[0]?.value.replace(/.*\//, "") ?? "";

/** Every command that a script may run, seen through `sudo`, `xargs`, `sh -c` and their like. For refusing only. */
export function everyCommandIn({ parts }: Script, depth = 0): string[][] {
  const candidates = parts.flatMap(({ words }) =>
    WRAPPERS.test(programOf(words)) ? words.slice(0, MAX_WRAPPER_WORDS).map((_, start) => words.slice(start)) : [words],
  );
  return candidates.flatMap((words) => {
    const args = valuesOf(words.slice(1));
    if (!SHELLS.test(programOf(words)) || depth >= DEEPEST_SHELL) return [[programOf(words), ...args]];
    const sources = programOf(words) === "eval" ? [args.join(" ")] : args;
    return [
      [programOf(words), ...args],
      ...sources.flatMap((source) => everyCommandIn(parseScript(source), depth + 1)),
    ];
  });
}
