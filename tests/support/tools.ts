// Lets a test make tool calls one at a time, as the main agent or a sub-agent, and look at what comes back.
import { execFileSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { resolve } from "node:path";
import type { Delegation, Question, ScriptedReply, ScriptedRequest, SessionOptions } from "flotilla-agents";
import { call, type FleetOptions, openFleet, type Scripts, together } from "./library.ts";

export type Call = ReturnType<typeof call>;
export type Rules = NonNullable<SessionOptions["settings"]>["permissions"];

export const readFile = (path: string, more: object = {}) => call("read_file", { path, ...more });
export const listDir = (path?: string) => call("list_dir", { path });
export const searchFiles = (input: object) => call("search_files", input);
export const createFile = (path: string, content = "new\n") => call("create_file", { path, content });
export const editFile = (path: string, old_text: string, new_text: string, more: object = {}) =>
  call("edit_file", { path, old_text, new_text, ...more });
export const moveFile = (from: string, to: string) => call("move_file", { from, to });
export const deleteFile = (path: string) => call("delete_file", { path });
export const runCommand = (command: string, more: object = {}) => call("run_command", { command, ...more });

export interface ToolsOptions extends Omit<FleetOptions, "onQuestion"> {
  permissions?: Rules;
  /** Symlinks to make, each with its target. */
  links?: Record<string, string>;
  /** The user's answer to every question. Without one, nobody is there. */
  answer?: string | ((question: Question) => string | Promise<string>);
  /** For agents that run by themselves. */
  scripts?: Scripts;
}

export async function openTools({ permissions, links = {}, answer, scripts, ...options }: ToolsOptions = {}) {
  const questions: Question[] = [];
  const next = new Map<string, ScriptedReply>();
  function play({ task }: ScriptedRequest) {
    const name = /@@(\w+)/.exec(task)?.[1] ?? "main";
    const reply = next.get(name) ?? "done";
    next.delete(name);
    return reply;
  }
  function onQuestion(question: Question) {
    questions.push(question);
    return typeof answer === "function" ? answer(question) : String(answer);
  }
  const fleet = await openFleet(
    { main: play, hand: play, ...scripts },
    {
      limits: { contextWindow: 1_000_000 },
      ...options,
      settings: { ...options.settings, permissions },
      onQuestion: answer === undefined ? undefined : onQuestion,
    },
  );
  const { cwd, env, events } = fleet;
  for (const [path, target] of Object.entries(links)) symlinkSync(target, resolve(cwd, path));

  /** `act` gives the agent a turn, and returns its id. */
  function agentWith(name: string, act: (from: number) => Promise<string | undefined>) {
    async function useTogether(...calls: Call[]) {
      const from = events.length;
      next.set(name, together(...calls));
      const id = await act(from);
      const own = events.slice(from).filter((event) => "id" in event && event.id === id);
      const made = own.flatMap((event) => (event.type === "replied" ? event.calls : []));
      return made.flatMap(({ call }) => {
        const started = own.some((event) => event.type === "call_started" && event.call === call);
        const ends = own.filter((event) => event.type === "call_ended").filter((event) => event.call === call);
        return ends.map(({ ok, text }) => ({ ok, text, started }));
      });
    }

    async function use(one: Call) {
      const [result] = await useTogether(one);
      if (!result) throw new Error(`The call got no result: ${JSON.stringify(one)}`);
      return result;
    }

    /** What the rules make of a call, or its error if they let it through and it did not start. */
    async function verdictOn(one: Call) {
      const asked = questions.length;
      const { started, text } = await use(one);
      if (questions.length > asked) return "asks";
      if (started) return "runs";
      return /denie[sd]|plan mode/i.test(text) ? "is denied" : text;
    }
    return { use, useTogether, verdictOn };
  }

  const mainOf = (session: typeof fleet.session) => ({
    session,
    ...agentWith("main", async (from) => {
      await session.send("Go on.");
      return events.slice(from).find((event) => event.type === "run_started")?.id;
    }),
  });

  let hands = 0;
  /** A sub-agent that is resumed for each use, so it remembers what it has seen. */
  function subAgent(delegation: Partial<Delegation> = {}) {
    const name = `hand${++hands}`;
    let resume: string | undefined;
    return agentWith(name, async () => {
      const { id, result } = await fleet.session.delegate({ ...delegation, task: `@@${name} go on`, resume });
      resume = id;
      await result;
      return id;
    });
  }

  return {
    ...fleet,
    ...mainOf(fleet.session),
    questions,
    subAgent,
    /** The main agent of another session in the same folders. */
    another: async (more?: SessionOptions) => mainOf(await fleet.open(more)),
    /** Runs a command as the user, beside the agents. */
    shell: (command: string) => execFileSync("bash", ["-c", command], { cwd, env, encoding: "utf8", stdio: "pipe" }),
  };
}

export type ToolDriver = Awaited<ReturnType<typeof openTools>>;

export const COMMIT_ALL =
  "git init -q && git add -A && git -c user.name=Test -c user.email=test@example.com commit -qm work";
