// Runs hooks as jobs of an agent, so that what they change is seen, and counts as that agent's.
import { join, relative } from "node:path";
import { type Agent, isRecoverable, rootOf } from "../../protocol/index.ts";
import { oneLine } from "../../text/index.ts";
import type { Ledger } from "../journal/index.ts";
import { scriptsIn } from "../policy/index.ts";
import type { Hook } from "../settings/index.ts";
import type { Workspaces } from "../workspace/index.ts";
import { combineOutcomes, type Outcome, outcomeOf } from "./outcome.ts";

const MAX_OUTPUT = 1024 * 1024;

const MODES = { ask: "default", auto: "acceptEdits", all: "bypassPermissions" } as const;

export interface HookSetup {
  hooks: readonly Hook[];
  ledger: Ledger;
  workspaces: Workspaces;
  isOnWorker: boolean;
}

export interface Occasion {
  agent: Agent;
  fields: Record<string, unknown>;
  signal: AbortSignal;
}

/** Plain names with `|` or `,` between them are exact but for their letter case. Anything else is a regular expression. */
export function matches({ matcher }: Hook, names: readonly string[]): boolean {
  if (!matcher) return true;
  const listed = matcher.split(/[|,]/).map((name) => name.trim().toLowerCase());
  if (/^[\w\s|,-]+$/.test(matcher)) return names.some((name) => listed.includes(name.toLowerCase()));
  return names.some((name) => new RegExp(matcher).test(name));
}

export class HookRunner {
  readonly #setup: HookSetup;
  /** A broken hook would otherwise be told of at every call of every agent. */
  readonly #told = new Set<string>();

  constructor(setup: HookSetup) {
    this.#setup = setup;
  }

  /** In parallel. The same command runs once. */
  async run(hooks: readonly Hook[], occasion: Occasion): Promise<Outcome> {
    const distinct = [...new Map(hooks.map((hook) => [hook.command, hook])).values()];
    for (const hook of distinct.filter(({ isAsync }) => isAsync))
      this.#runOne(hook, { ...occasion, signal: new AbortController().signal }).catch(() => {});
    const outcomes = await Promise.all(distinct.flatMap((hook) => (hook.isAsync ? [] : this.#runOne(hook, occasion))));
    occasion.signal.throwIfAborted();
    return combineOutcomes(outcomes);
  }

  async #runOne(hook: Hook, occasion: Occasion): Promise<Outcome> {
    const { ledger } = this.#setup;
    const outcome = await this.#execute(hook, occasion).catch((error: unknown): Outcome => {
      if (!isRecoverable(error)) throw error;
      return { failure: `could not be started (${error.message})` };
    });
    if (occasion.signal.aborted) return {};
    const name = `The ${hook.event} hook \`${oneLine(hook.command, 100)}\``;
    if (outcome.message) ledger.publish({ type: "warning", text: `${name} says: ${outcome.message}` });
    const kind = `${name} ${outcome.failure?.replace(/ \(.*/s, "")}`;
    if (outcome.failure && !this.#told.has(kind)) {
      this.#told.add(kind);
      ledger.publish({ type: "warning", text: `${name} ${outcome.failure}. The work goes on without its verdict.` });
    }
    return outcome;
  }

  /** For an agent in a worktree the project is its copy, unless that lacks the hook's script. */
  #placeOf(hook: Hook, agent: Agent): { command: string; project: string } {
    const { ledger, workspaces, isOnWorker } = this.#setup;
    const [{ cwd }, root] = [ledger.state, rootOf(ledger.state, agent.id)];
    const { command, projectFolder: project = cwd } = hook;
    if (root === cwd) return { command, project };
    const [original, copy] = [workspaces.pathsOf(), workspaces.pathsOf(agent.id)];
    const isMissing = (name: string) => original.kindOf(original.resolve(name)) && !copy.kindOf(copy.resolve(name));
    return !isOnWorker && scriptsIn(original, command, project).some(isMissing)
      ? { command: `cd "$CLAUDE_PROJECT_DIR" || exit 1\n${command}`, project }
      : { command, project: join(root, relative(cwd, project)) };
  }

  async #execute(hook: Hook, { agent, fields, signal }: Occasion): Promise<Outcome> {
    const { ledger, workspaces } = this.#setup;
    const { command, project } = this.#placeOf(hook, agent);
    const { state } = ledger;
    const input = JSON.stringify({
      session_id: state.sessionId,
      // The journal is not in the format that a hook would expect.
      transcript_path: "/dev/null",
      cwd: rootOf(state, agent.id),
      hook_event_name: hook.event,
      permission_mode: state.choices.code === "plan" ? "plan" : MODES[workspaces.mode],
      ...(agent.id !== state.mainId && { agent_id: agent.id, agent_type: agent.kind }),
      ...fields,
    });
    const flood = new AbortController();
    const written = { stdout: "", stderr: "" };
    const taking = (stream: keyof typeof written) => (text: string) => {
      if (written[stream].length > MAX_OUTPUT) flood.abort();
      else written[stream] += text;
    };
    const request = {
      agent: agent.id,
      command,
      timeoutMs: hook.timeoutMs,
      // The user wrote it, or has trusted it.
      sandboxPolicy: undefined,
      onOutput: taking("stdout"),
      hook: { input: `${input}\n`, onError: taking("stderr"), env: { CLAUDE_PROJECT_DIR: project } },
    };
    const { end } = await workspaces.jobs.capture(request, AbortSignal.any([signal, flood.signal]), 0);
    if (flood.signal.aborted && end.exitCode === null) return { failure: "wrote more than 1 MB, and was stopped" };
    return outcomeOf(hook.event, end, written.stdout, written.stderr);
  }
}
