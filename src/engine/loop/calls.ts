// The one pipeline for tool calls: check, order, authorize, journal, run, cut to size.

import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import pLimit from "p-limit";
import { FlotillaError, type HookVerdict, type NewEvent, refusal } from "../../protocol/index.ts";
import { formatCount, headWithin, oneLine, shortId } from "../../text/index.ts";
import { isRecord, jsonIn, messageOf } from "../../util/index.ts";
import { messageTo, type PendingCall } from "../journal/index.ts";
import { checkClaims, type Effects, objectionsTo, orderOf, type Permissions, READING } from "../policy/index.ts";
import { type AgentConfig, digest, roomForEach } from "./config.ts";
import type { RunContext } from "./run-context.ts";
import type { LoopHooks, RunPolicy } from "./run-policy.ts";
import type { Action, CallSite, ToolContext, ToolResult } from "./tool.ts";

const OUTCOME_UNKNOWN: ToolResult = {
  ok: false,
  text: "Outcome unknown: Flotilla was interrupted while this call ran, and has not run it again. Check what it did before you repeat it.",
};

/** Calls that wait for agents or for an answer are not counted, since they hold no file or process. */
const MAX_CALLS_AT_ONCE = 64;

/** Gives every call of the latest reply its result. They run in parallel, except where one must see another's effects. */
export async function finishCalls(run: RunContext, policy: RunPolicy): Promise<void> {
  const { pending } = run.context;
  if (pending.size === 0) return;
  const config = policy.configFor(run.agent);
  const room = roomForEach(config, pending.size);
  const calls = [...pending.values()].flatMap((each) => (each.result ? [] : new Call(run, policy, each, room)));
  await Promise.all(calls.map((call) => call.plan(config)));
  const limit = calls.length > MAX_CALLS_AT_ONCE ? pLimit(MAX_CALLS_AT_ONCE) : undefined;
  const outcomes = await Promise.allSettled(
    inOrder(calls, (call, hasWaited) => {
      const finish = () => run.trackCall(() => call.finish(hasWaited));
      return limit && !call.effects?.fleet ? limit(finish) : finish();
    }),
  );
  for (const outcome of outcomes) if (outcome.status === "rejected") throw outcome.reason;
}

function inOrder(calls: readonly Call[], start: (call: Call, hasWaited: boolean) => Promise<void>): Promise<void>[] {
  const orders = calls.map(({ effects }) => (effects && calls.length > 1 ? orderOf(effects) : undefined));
  const followed = new Set(orders.flatMap((order) => order?.follows ?? []));
  /** By tag: the end of all the calls so far that have it. */
  const ends = new Map<string, Promise<unknown>>();
  return calls.map((call, index) => {
    const { tags = [], follows = [] } = orders[index] ?? {};
    const ahead = follows.flatMap((tag) => ends.get(tag) ?? []);
    const done = Promise.all(ahead).then(() => start(call, ahead.length > 0));
    for (const tag of tags) if (followed.has(tag)) ends.set(tag, Promise.allSettled([ends.get(tag), done]));
    return done;
  });
}

class Call {
  readonly #run: RunContext;
  readonly #policy: RunPolicy;
  readonly #pending: PendingCall;
  readonly #room: number;
  #replan: () => Action = () => {
    throw new Error("the call was not planned");
  };
  #action?: Action;

  constructor(run: RunContext, policy: RunPolicy, pending: PendingCall, room: number) {
    this.#run = run;
    this.#policy = policy;
    this.#pending = pending;
    this.#room = room;
  }

  get effects(): Effects | undefined {
    return this.#action?.effects;
  }

  /** Where planning fails, the failure is its result. */
  async plan({ tools, specs }: AgentConfig, input: string = this.#pending.call.input): Promise<void> {
    const { tool: name } = this.#pending.call;
    try {
      const tool = tools.find((candidate) => candidate.name === name);
      if (!tool)
        throw refusal(`You have no tool called "${name}". Yours are: ${specs.map((each) => each.name).join(", ")}.`);
      this.#replan = await tool.bind(input, this.#toolContext());
      this.#action = this.#replan();
    } catch (error) {
      this.#replan = () => {
        throw error;
      };
    }
  }

  /** After `waited`, paths may lead elsewhere than they did, so it is planned again. */
  async finish(waited: boolean): Promise<void> {
    try {
      // Its tool may be gone since the crash, which says nothing about what the call did.
      if (this.#pending.started && !this.#action) return void this.#conclude(OUTCOME_UNKNOWN);
      if (waited || !this.#action) this.#action = this.#replan();
      const { hooks } = this.#policy;
      if (hooks) await this.#performWith(await hooks, this.#action);
      else this.#conclude(await this.#perform(this.#action));
    } catch (error) {
      if (this.#run.signal.aborted || (error instanceof FlotillaError && error.code === "storage")) throw error;
      this.#conclude({ ok: false, text: `Error: ${messageOf(error)}` });
    }
  }

  get #site(): CallSite {
    return { call: this.#pending.call.id, tool: this.#pending.call.tool };
  }

  /** The result is journaled before the hooks that follow it, so a crash in one of those repeats nothing. */
  async #performWith(hooks: LoopHooks, planned: Action): Promise<void> {
    const verdict = await hooks.beforeCall(this.#run, this.#site, planned);
    if (verdict.decision === "deny")
      throw refusal(`Denied by a PreToolUse hook: ${verdict.reason ?? "it gave no reason"}`);
    if (verdict.input) await this.plan(this.#policy.configFor(this.#run.agent), verdict.input);
    // A hook may have changed the files.
    const action = this.#replan();
    const result = this.#conclude(await this.#perform(action, verdict));
    if (result.ok !== false) await hooks.afterCall(this.#run, this.#site, action, result);
  }

  async #perform(action: Action, verdict?: HookVerdict): Promise<ToolResult> {
    const { started, changes } = this.#pending;
    const { repeatable } = action.effects;
    if (started && !repeatable) return OUTCOME_UNKNOWN;
    const recovered = changes && action.recover?.(changes);
    if (recovered) return recovered;

    if (action.ready) await action.ready();
    const site = this.#site;
    const { approved, sandboxPolicy } = await this.#policy.authorize(this.#run, site, action, verdict);
    const start: NewEvent = { type: "call_started", agent: this.#run.id, ...site, label: shortLabel(action) };
    this.#run.commit(started ? [] : [start], !repeatable);
    if (!repeatable && this.#policy.checkpoint) {
      await this.#policy.checkpoint("effect");
      this.#run.signal.throwIfAborted();
    }
    return action.run(approved, sandboxPolicy);
  }

  #conclude(result: ToolResult, events: readonly NewEvent[] = []): ToolResult {
    if (this.#pending.result) return result;
    const { id, tool, input } = this.#pending.call;
    const { ok = true, text, fitted, fingerprintText = text, ...details } = result;
    const shown = text.trim() === "" ? "(no output)" : fitted ? text : this.#fit(text);
    const fingerprint = digest(tool, canonical(input), fingerprintText);
    const label = this.#pending.started || !this.#action ? undefined : shortLabel(this.#action);
    const { agent } = this.#run;
    const instructions = this.#pending.started && this.effects ? this.#policy.instructionsFor(agent, this.effects) : [];
    this.#run.commit([
      ...events,
      ...instructions.map(({ name, text: expansion }) =>
        messageTo(agent.id, {
          kind: "note",
          text: `The instructions in ${name} hold for your work in that folder.`,
          expansion,
        }),
      ),
      {
        type: "call_ended",
        agent: this.#run.id,
        call: id,
        tool,
        ok,
        text: shown + this.#mirrorNote,
        fingerprint,
        label,
        instructions: instructions.length > 0 ? instructions.map(({ name }) => name) : undefined,
        ...details,
      },
    ]);
    return result;
  }

  get #mirrorNote(): string {
    const { reads = [], writes = [] } = this.effects ?? {};
    return [...reads, ...writes].some(({ isMirrored }) => isMirrored)
      ? "\n[That path is your parent's. Your worktree's copy was used in its place.]"
      : "";
  }

  #fit(text: string): string {
    const start = headWithin(text, this.#room);
    if (start === text) return text;
    const { agent, ledger } = this.#run;
    const path = join(
      ledger.outputFolder,
      `${agent.item ? agent.ref : shortId(agent.id)}-${this.#pending.call.id}.txt`,
    );
    mkdirSync(ledger.outputFolder, { recursive: true });
    writeFileSync(path, text);
    return `${start}\n[Cut after ${formatCount(start.length)} of ${formatCount(text.length)} characters. All of it is in ${path}]`;
  }

  #toolContext(): ToolContext {
    const run = this.#run;
    const { agent, state, signal, context } = run;
    const { id: call, tool } = this.#pending.call;
    let permissions: Permissions | undefined;
    const objections = (name: string, effects: Partial<Effects>) => {
      permissions ??= this.#policy.permissionsOf(agent);
      return objectionsTo(permissions, name, { ...effects, repeatable: true });
    };
    return {
      run,
      call,
      agent,
      state,
      signal,
      room: this.#room,
      resumed: this.#pending.started,
      mayRead: (path) =>
        [tool, READING].every(
          (name) => !objections(name, { reads: [path] }).some(({ type, rule }) => type === "deny" || rule),
        ),
      mayReach: (host) => objections(tool, { host }).length === 0,
      seen: (path, orFetched) => (orFetched ? context.fetched.get(path) : undefined) ?? context.seen.get(path),
      warn: (text) => run.warn(text),
      record(changes) {
        checkClaims(state, agent, changes);
        run.commit([{ type: "files_changed", agent: agent.id, call, changes }], true);
      },
      stream: (text) => run.ledger.publish({ type: "output_delta", agent: agent.id, call, text }),
      conclude: (result, events) => this.#conclude(result, events),
    };
  }
}

const shortLabel = ({ label }: Action): string => oneLine(label.trim().replace(/\n+/g, " ⏎ "), 120);

/** The same arguments in another order or spacing are not new. */
function canonical(json: string): string {
  const input = jsonIn(json);
  return isRecord(input) ? JSON.stringify(Object.entries(input).sort(([a], [b]) => (a < b ? -1 : 1))) : json;
}
