// Opens a program in a new pane of the terminal that Flotilla runs in: tmux or iTerm2.
import { execFile } from "node:child_process";
import { refusal } from "../../protocol/index.ts";
import { oneLine } from "../../text/index.ts";

type Environment = Readonly<Record<string, string | undefined>>;

interface PaneBackend {
  name: string;
  /** These reject with the cause and the way out. `open` resolves with what closes the pane. */
  check(): Promise<unknown>;
  open(argv: readonly string[]): Promise<() => Promise<unknown>>;
}

export const NO_PANES = "this terminal is neither tmux nor iTerm2";

/** iTerm2 may be showing a permission dialog that nobody sees. */
const TIMEOUT_MS = 15_000;
const ADVICE: [error: RegExp, advice: string][] = [
  [/no space for/, "tmux has no room for another pane. Enlarge the window, or close one"],
  [/Python API/, "iTerm2's Python API is off. Turn it on under Settings > General > Magic"],
  [/it2 ENOENT/, "iTerm2's it2 program is missing. Install it with pip install it2"],
];

/** tmux comes first, since it may run within iTerm2. */
export function paneBackendIn(env: Environment): PaneBackend | undefined {
  if (env.TMUX) return tmux(env);
  const session = env.ITERM_SESSION_ID?.split(":").at(-1);
  return session && (env.TERM_PROGRAM === "iTerm.app" || env.LC_TERMINAL === "iTerm2")
    ? iTerm2(env, session)
    : undefined;
}

function tmux(env: Environment): PaneBackend {
  const run = runner("tmux", env);
  const target = env.TMUX_PANE ? ["-t", env.TMUX_PANE] : [];
  return {
    name: "tmux",
    check: () => run("list-panes", ...target),
    async open(argv) {
      // Given more than one word, tmux runs the program with no shell.
      const pane = await run("split-window", "-h", "-d", ...target, "-P", "-F", "#{pane_id}", "--", ...argv);
      return () => run("kill-pane", "-t", pane);
    },
  };
}

function iTerm2(env: Environment, session: string): PaneBackend {
  const run = runner("it2", env);
  return {
    name: "iTerm2",
    check: () => run("session", "list"),
    async open(argv) {
      // The line is typed into a shell, whose editor would act on a control code even between quotes.
      if (/\p{Cc}/u.test(argv.join(""))) throw refusal("a path holds a control code, which cannot be typed");
      const pane = /Created new pane: (\S+)/.exec(await run("session", "split", "-v", "-s", session))?.[1];
      if (!pane) throw refusal("it2 did not say which pane it made");
      const close = () => run("session", "close", "-s", pane, "--force");
      await run("session", "run", "-s", pane, `exec ${argv.map(quoted).join(" ")}`).catch(async (error: unknown) => {
        await close().catch(() => {});
        throw error;
      });
      return close;
    },
  };
}

/** With backslashes outside the quotes, fish reads it as bash and zsh do. */
const quoted = (word: string): string => `'${word.replace(/['\\]/g, "'\\$&'")}'`;

const runner =
  (program: string, env: Environment) =>
  (...args: string[]): Promise<string> =>
    new Promise((resolve, reject) =>
      execFile(program, args, { env, timeout: TIMEOUT_MS }, (error, stdout, stderr) => {
        if (!error) return resolve(stdout.trim());
        const errorText = error.killed ? "it did not answer in time" : stderr || error.message;
        reject(
          refusal(ADVICE.find(([known]) => known.test(errorText))?.[1] ?? `${program} failed: ${oneLine(errorText)}`),
        );
      }).stdin?.end(),
    );
