// Reads hooks, in the shape that Claude Code gave them. Each is an entry, and is trusted or left out by itself.
import { didYouMean, oneLine } from "../../text/index.ts";
import { attempt, isRecord } from "../../util/index.ts";
import type { Entry } from "./entry.ts";
import { type RulePlace, translateRule } from "./imports/rules.ts";
import { HOOK_EVENTS, type Hook, type HookEvent } from "./settings.ts";

const DEFAULT_SECONDS = { UserPromptSubmit: 30, other: 600 };
const LONGEST_SECONDS = 86_400;
const SHAPE = "{ matcher, hooks: [{ type: command, command }] }";

interface HookSource {
  name: string;
  /** Of a project's file. */
  place?: RulePlace;
  /** Told what is not loaded, and why. */
  skip(text: string): void;
}

export function readHooks(given: unknown, source: HookSource): Entry[] {
  if (!isRecord(given)) return skipped(source, `hooks must hold events, each with a list of ${SHAPE}`);
  return Object.entries(given).flatMap(([written, groups]) => {
    const event = HOOK_EVENTS.find((each) => each.toLowerCase() === written.toLowerCase());
    if (!event)
      return skipped(
        source,
        `Flotilla has no event ${oneLine(written, 40)}.${didYouMean(written, HOOK_EVENTS)}`.replace(/\.$/, ""),
      );
    return [groups ?? []].flat().flatMap((group) => {
      if (!isRecord(group) || !Array.isArray(group.hooks))
        return skipped(source, `${event} must be a list of ${SHAPE}`);
      return group.hooks.flatMap((hook: unknown) => readHook(event, String(group.matcher ?? "").trim(), hook, source));
    });
  });
}

function skipped({ skip }: HookSource, why: string): [] {
  skip(why);
  return [];
}

function readHook(event: HookEvent, matcher: string, given: unknown, source: HookSource): Entry[] {
  const { type = "command", command, args, timeout, async, if: rule } = isRecord(given) ? given : Object();
  if (type !== "command")
    return skipped(source, `a hook on ${event} is of the type ${oneLine(String(type), 20)}, and only commands run`);
  if (typeof command !== "string" || !command.trim()) return skipped(source, `a hook on ${event} has no command`);
  if (matcher !== "*" && !attempt(() => new RegExp(matcher)))
    return skipped(source, `the matcher ${oneLine(matcher, 60)} on ${event} is not a regular expression`);
  const seconds =
    Number(timeout) > 0 ? Number(timeout) : DEFAULT_SECONDS[event === "UserPromptSubmit" ? event : "other"];
  const { place = { cwd: "", root: "" } } = source;
  const { rules = [] } = typeof rule === "string" ? translateRule(rule, true, place) : {};
  const hook: Hook = {
    event,
    matcher: matcher && matcher !== "*" ? matcher : undefined,
    onlyIf: rules.length > 0 ? rules : undefined,
    command: Array.isArray(args) ? [command, ...args].map(asWord).join(" ") : command,
    timeoutMs: 1000 * Math.min(seconds, LONGEST_SECONDS),
    isAsync: async === true || undefined,
    projectFolder: place.isAbove ? place.root : undefined,
  };
  const shown = `hook on ${event}${hook.matcher ? ` (${hook.matcher})` : ""}: ${hook.command}`;
  return [{ path: ["hooks"], value: [hook], source: source.name, awaitsVariable: false, shown }];
}

/** With `args`, a hook was to run without a shell, so only the project's folder is filled in. */
const asWord = (word: unknown): string =>
  `'${String(word).replaceAll("'", "'\\''")}'`.replace(/\$\{CLAUDE_PROJECT_DIR\}/g, () => `'"$CLAUDE_PROJECT_DIR"'`);
