// A pipeline's exit code is that of its last part. This finds the failures that it hides, and changes no outcome.
import { forEachChild, type Pipeline, parse, type SyntaxNode } from "unbash";
import type { FailedPart, JobEnd } from "../../protocol/index.ts";
import { oneLine } from "../../text/index.ts";

/** Scripts use the low descriptors themselves. */
export const REPORT_DESCRIPTOR = 47;

const KILLED_BY_SIGPIPE = 141;
const MAX_FAILED_PARTS = 5;
const DEEPEST_NODE = 200;
/** To these, exit code 1 means that nothing matched. */
const SEARCHES = /^(\S*\/)?([efz]?grep|rg|pgrep|git grep)(\s|$)/;
/** These only pass output on, so their success says nothing about the work. */
const VIEWERS = /^(\S*\/)?(tail|head|tee|cat|less|more|sort|uniq|cut|tr|sed|wc)(\s|$)/;

export class PipelineWatch {
  /** The command, in which each pipeline writes a line of exit codes to `REPORT_DESCRIPTOR`. */
  readonly script: string;
  /** The text of each part of each pipeline. */
  readonly #parts: string[][];
  readonly #failures = new Map<string, { part: FailedPart; isLast: boolean }>();

  constructor(command: string) {
    const pipelines = pipelinesIn(command);
    this.#parts = pipelines.map((pipeline) => partsOf(pipeline, command));
    const insertions = pipelines
      .flatMap(({ pos, end, commands }, index) => [
        { at: pos, text: "{ " },
        { at: end, text: `; ${reportOf(index, commands.length)}; }` },
      ])
      .sort((a, b) => a.at - b.at);
    this.script =
      insertions.map(({ at, text }, index) => command.slice(insertions[index - 1]?.at ?? 0, at) + text).join("") +
      command.slice(insertions.at(-1)?.at ?? 0);
  }

  get isWatching(): boolean {
    return this.#parts.length > 0;
  }

  takeReport(line: string): void {
    const [index = -1, ...codes] = line.split(" ").map(Number);
    const parts = this.#parts[index] ?? [];
    for (const [place, text] of parts.entries()) {
      const exitCode = codes[place];
      if (!exitCode || exitCode === KILLED_BY_SIGPIPE || (exitCode === 1 && SEARCHES.test(text))) continue;
      const part = { command: oneLine(text, 60), exitCode };
      this.#failures.set(`${index} ${place}`, { part, isLast: place === parts.length - 1 });
    }
  }

  /** Those that the command's own exit code does not already show. */
  failedParts(exitCode: number | null): FailedPart[] {
    return [...this.#failures.values()]
      .flatMap(({ part, isLast }) => (isLast && part.exitCode === exitCode ? [] : part))
      .slice(0, MAX_FAILED_PARTS);
  }
}

/** `npm test | tail` has not passed if the tests failed. `broken 2>&1 | grep -q error` has: its last part is the test. */
export function checkPasses(command: string, { exitCode, failedParts = [] }: JobEnd): boolean {
  const isOnlyViewed = (failed: FailedPart) =>
    pipelinesIn(command).some((pipeline) => {
      const parts = partsOf(pipeline, command);
      const place = parts.findIndex((text) => oneLine(text, 60) === failed.command);
      return place >= 0 && place < parts.length - 1 && VIEWERS.test(parts.at(-1) ?? "");
    });
  return exitCode === 0 && !failedParts.some(isOnlyViewed);
}

/** A second pipeline that ends with the same codes, so that `$?`, PIPESTATUS and pipefail see what they would have. */
function reportOf(index: number, length: number): string {
  const first = `(set -- "\${PIPESTATUS[@]}"; echo ${index} "$@" >&${REPORT_DESCRIPTOR} && :; exit "$1")`;
  const rest = Array.from({ length: length - 1 }, (_, place) => `(exit "\${PIPESTATUS[${place + 1}]}")`);
  return `{ ${[first, ...rest].join(" | ")}; } 2>/dev/null`;
}

const partsOf = ({ commands }: Pipeline, command: string): string[] =>
  commands.map(({ pos, end }) => command.slice(pos, end));

function pipelinesIn(command: string): Pipeline[] {
  // Such a trap would also fire for the report.
  if (!command.includes("|") || /\btrap\b.*\b(ERR|DEBUG)\b/s.test(command)) return [];
  const found: Pipeline[] = [];
  let isSound = true;
  function visit(node: SyntaxNode, depth: number): void {
    if (depth > DEEPEST_NODE || (node.type === "Script" && node.errors?.length)) isSound = false;
    if (!isSound || isLeftAlone(node)) return;
    const isNegated = node.type === "Pipeline" && node.prefixes.some(({ type }) => type === "Negation");
    if (node.type === "Pipeline" && node.commands.length > 1 && !isNegated) found.push(node);
    forEachChild(node, (child) => visit(child, depth + 1));
  }
  visit(parse(command), 0);
  return isSound ? found : [];
}

/** Braces would change what `$!` and `kill %1` mean. Backticks and here-documents have quoting rules of their own. */
const isLeftAlone = (node: SyntaxNode): boolean =>
  (node.type === "Statement" && Boolean(node.background)) ||
  (node.type === "CommandExpansion" && !node.text.startsWith("$(")) ||
  node.type === "HereDoc";
