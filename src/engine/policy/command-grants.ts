// How an allow rule sees a command, and which rule to offer so that the next such command is not asked about.
import { gitCallOf } from "./git-options.ts";
import { ruleForCommand } from "./rule-set.ts";
import { type Argument, type Part, valuesOf } from "./shell.ts";

/** Everyday commands whose arguments differ each time. Any other is offered word for word: `rm *` would grant too much. */
const ROUTINE = new RegExp(
  `^(${[
    "git (add|commit|fetch|pull|merge|cherry-pick|revert|tag|mv|switch|checkout -b|status|log|diff|show|blame)",
    "(npm|pnpm|yarn|bun) (install|i|ci|add|remove|uninstall|update|test|audit|outdated|view|run \\w[\\w:.-]*)",
    "(pip3?|uv pip|python3? -m pip) (install|uninstall|download|list|show)",
    "(uv|poetry|bundle|composer) (add|remove|sync|lock|install|update|require)",
    "cargo (add|remove|build|check|test|clippy|fmt|fetch|update|doc|bench)",
    "go (build|test|vet|get|fmt|mod \\w+)",
    "gh (pr|issue|run) (create|view|list|diff|checks|comment|status)",
    "docker (build|ps|logs|images|compose (build|up|ps|logs))",
    "(make|just) \\w[\\w.-]*",
    "(python3? -m |uv run )?pytest|(npx )?(vitest|jest|tsc|eslint|prettier)",
  ].join("|")})(?= |$)`,
);

/** `-c` and most others can make git run any program, so an allow rule does not see through those. */
const HARMLESS_GIT_OPTION = /^(-P|--no-pager|--no-optional-locks|--literal-pathspecs|-c user\.(name|email)=.*)$/is;

/** The part's text, without those of git's own options that change nothing about what is allowed. */
export function asAllowed({ text, words, assigns }: Part, isInWorkspace: (word: Argument) => boolean): string {
  const call = gitCallOf(valuesOf(words));
  if (!call?.rest.length || assigns) return text;
  const options = words.slice(1, -call.rest.length);
  // A second `-C` starts from the first.
  const [folder, ...more] = options.filter((_, index) => options[index - 1]?.value === "-C");
  const isHarmless =
    options.every(({ kind }) => kind === "literal") &&
    call.options.every((option) => option[0] === "-C" || HARMLESS_GIT_OPTION.test(option.join(" "))) &&
    (!folder || (more.length === 0 && isInWorkspace(folder)));
  return isHarmless ? ["git", ...call.rest].join(" ") : text;
}

/** `text` is the part as `asAllowed` gives it. */
export function ruleForPart(tool: string, part: Part, text: string): string {
  const [routine] = ROUTINE.exec(text) ?? [];
  return routine && !part.assigns ? `${tool}(${routine} *)` : ruleForCommand(tool, text);
}
