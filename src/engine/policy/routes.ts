// Follows a script's `cd`s, to tell in which folder each of its commands runs.
import { type AndOr, type Command, forEachChild, type SyntaxNode } from "unbash";

/** The arguments of the `cd`s so far. It holds only if each names a folder that can be entered. */
export type Route = readonly string[];

/** These may change the folder in a way that their words do not show. */
const MOVERS = /^(cd|pushd|popd|eval|source|\.|builtin|command|trap|alias|shopt)$/;
const PLAIN_WORD = /^[\w./@+,:-]+$|^'[^']*'$|^"[^"$`\\]*"$/;
const DEEPEST_NODE = 100;

/** A node that may run in more than one folder has no entry. */
export function routesIn(script: SyntaxNode): Map<SyntaxNode, Route> {
  const routes = new Map<SyntaxNode, Route>();

  /** Returns the route after the node. */
  function follow(node: SyntaxNode, route: Route | undefined, depth: number): Route | undefined {
    if (!route || depth > DEEPEST_NODE) return undefined;
    const next = (child: SyntaxNode, from: Route | undefined) => follow(child, from, depth + 1);
    const inEachChild = () => forEachChild(node, (child) => void next(child, route));
    routes.set(node, route);
    switch (node.type) {
      case "Script":
      case "CompoundList":
        return node.commands.reduce<Route | undefined>((from, child) => next(child, from), route);
      case "Statement": {
        const after = next(node.command, route);
        return node.background ? route : after;
      }
      case "AndOr":
        return followList(node, route, next);
      case "Command":
        inEachChild();
        return afterCommand(node, route);
      case "Subshell":
      case "CommandExpansion":
        inEachChild();
        return route;
      case "Function":
        return undefined;
      default:
        if (mayMove(node, depth)) return undefined;
        inEachChild();
        return route;
    }
  }
  follow(script, [], 0);
  return routes;
}

/** Only the first of the list is sure to run. A later `cd` holds for as long as `&&` follows it. */
function followList(
  { commands, operators }: AndOr,
  start: Route,
  follow: (node: SyntaxNode, route: Route | undefined) => Route | undefined,
): Route | undefined {
  let sure: Route | undefined = start;
  let route: Route | undefined = start;
  for (const [index, command] of commands.entries()) {
    const isAlternative = operators[index - 1] === "||";
    const before: Route | undefined = isAlternative && route !== start ? undefined : route;
    const after = follow(command, before);
    // An alternative may be skipped, and what follows it still run.
    if (!isAlternative) route = after;
    else if (route !== sure || mayMove(command, 0)) route = undefined;
    if (index === 0) sure = route;
  }
  return route === sure ? route : undefined;
}

function afterCommand(command: Command, route: Route): Route | undefined {
  if (!isMover(command)) return route;
  const { name, args, prefix, redirects } = command;
  const [target] = args;
  // A redirection that fails keeps the `cd` from running.
  const isPlain = name?.value === "cd" && args.length === 1 && prefix.length === 0 && redirects.length === 0;
  if (!isPlain || target?.type !== "Word" || !PLAIN_WORD.test(target.text) || /^[-~]|^$/.test(target.value))
    return undefined;
  return [...route, target.value];
}

const isMover = ({ name }: Command): boolean =>
  name !== undefined && (MOVERS.test(name.value) || !PLAIN_WORD.test(name.text));

function mayMove(node: SyntaxNode, depth: number): boolean {
  let moves = depth > DEEPEST_NODE || (node.type === "Command" && isMover(node));
  if (!moves)
    forEachChild(node, (child) => {
      moves ||= mayMove(child, depth + 1);
    });
  return moves;
}
