// Which hooks run on each occasion, what they are told, and what follows from their verdict.
import { readFileSync } from "node:fs";
import pLimit from "p-limit";
import { type HookVerdict, mainOf, type NewEvent, refusal } from "../../protocol/index.ts";
import { capitalized, oneLine } from "../../text/index.ts";
import { attempt, unlessAborted } from "../../util/index.ts";
import { messageTo } from "../journal/index.ts";
import type { Action, CallSite, LoopHooks, RunContext, ToolResult } from "../loop/index.ts";
import { RuleSet, rulesAgainst } from "../policy/index.ts";
import type { Hook, HookEvent } from "../settings/index.ts";
import { hashOf } from "../workspace/index.ts";
import { combineOutcomes, type Outcome } from "./outcome.ts";
import { HookRunner, type HookSetup, matches } from "./runner.ts";
import { inputFrom, viewsOf } from "./tool-names.ts";

const MAX_BLOCKS_IN_A_ROW = 8;
const ANSWER = "answer";

const noteFrom = (event: HookEvent, agent: string, expansion?: string): NewEvent[] =>
  expansion ? [messageTo(agent, { kind: "note", text: `The user's ${event} hook has more to say.`, expansion })] : [];

export class Hooks implements LoopHooks {
  readonly #setup: HookSetup;
  readonly #runner: HookRunner;
  /** Messages keep their order, however long their hooks take. */
  readonly #oneMessageAtATime = pLimit(1);
  #unsent = new AbortController();
  /** The main agent for which the session's start has been told. */
  #started?: { mainId: string; done: Promise<void> };

  constructor(setup: HookSetup) {
    this.#setup = setup;
    this.#runner = new HookRunner(setup);
  }

  /** After a crash, the verdict is that of the journal. */
  async beforeCall(run: RunContext, site: CallSite, action: Action): Promise<HookVerdict> {
    const known = run.context.verdicts?.get(site.call);
    const outcome = known ? undefined : await this.#onCall("PreToolUse", run, site, action, {});
    if (!outcome) return known ?? {};
    const { updatedInput, context, ...rest } = outcome;
    const [view] = viewsOf(site.tool, action, true);
    const verdict = { ...rest, input: updatedInput && view && inputFrom(site.tool, view, updatedInput) };
    this.#commit(run, outcome, [
      { type: "hooks_ran", agent: run.id, on: site.call, verdict },
      ...noteFrom("PreToolUse", run.id, context),
    ]);
    return verdict;
  }

  async afterCall(run: RunContext, site: CallSite, action: Action, { text }: ToolResult): Promise<void> {
    const [file] = action.effects.writes ?? [];
    const response = action.effects.command
      ? { stdout: text, stderr: "", interrupted: false }
      : { filePath: file?.written, success: true, content: text };
    const versionOfFile = () => file && attempt(() => hashOf(readFileSync(file.real)));
    const before = this.#on("PostToolUse").length > 0 && versionOfFile();
    const outcome = await this.#onCall("PostToolUse", run, site, action, { tool_response: response });
    if (!outcome) return;
    const change = versionOfFile() !== before && `It has changed ${file?.name}, so read that again before you edit it.`;
    const said = [change, outcome.decision === "deny" && outcome.reason, outcome.context].filter(Boolean).join("\n");
    this.#commit(
      run,
      outcome,
      noteFrom("PostToolUse", run.id, said && `On ${site.tool} ${oneLine(action.label, 100)}:\n${said}`),
    );
  }

  /** False if the answer has been sent back. */
  async accept(run: RunContext, answer: string): Promise<boolean> {
    const { id, agent, context, signal, isMain } = run;
    const event = isMain ? "Stop" : "SubagentStop";
    const kinds = [agent.kind, capitalized(agent.kind)];
    const hooks = this.#on(event).filter((hook) => isMain || matches(hook, kinds));
    if (hooks.length === 0 || context.verdicts?.has(ANSWER)) return true;
    const blocks = context.progress.sentBack.filter((about) => about === "hook").length;
    const fields = {
      stop_hook_active: blocks > 0,
      last_assistant_message: answer,
      ...(!isMain && { agent_transcript_path: "/dev/null" }),
    };
    const outcome = await this.#runner.run(hooks, { agent, fields, signal });
    const { decision, reason = "it gave no reason" } = outcome;
    const ran: NewEvent = { type: "hooks_ran", agent: id, on: ANSWER, verdict: { decision } };
    // To stop is what the run was about to do.
    if (decision !== "deny" || outcome.stop) {
      run.commit([ran]);
      return true;
    }
    if (blocks >= MAX_BLOCKS_IN_A_ROW) {
      const why = `a ${event} hook sent its answer back ${blocks} times in a row, and still objects: ${oneLine(reason, 400)}`;
      run.end({ status: "incomplete", reason: why, result: answer }, [ran]);
      return false;
    }
    const text = `[Flotilla] The user's ${event} hook does not let you end yet. Deal with this, and then give your whole answer again:\n${reason}`;
    run.commit([ran, { type: "message_added", agent: id, blocks: [{ kind: "note", about: "hook", text }] }]);
    return false;
  }

  /** Rejects if a hook drops the message. Otherwise `deliver` is given the events that go with it. */
  onMessage(prompt: string, closing: AbortSignal, deliver: (events: NewEvent[]) => void): Promise<void> {
    const signal = AbortSignal.any([closing, this.#unsent.signal]);
    return this.#oneMessageAtATime(async () => {
      await this.start(signal);
      const agent = mainOf(this.#setup.ledger.state);
      const { decision, reason, stop, context } = await this.#runner.run(this.#on("UserPromptSubmit"), {
        agent,
        fields: { prompt },
        signal,
      });
      if (decision === "deny" || stop)
        throw refusal(`A UserPromptSubmit hook has dropped the message: ${stop ?? reason ?? "it gave no reason"}`);
      deliver(noteFrom("UserPromptSubmit", agent.id, context));
    });
  }

  /** The user has stopped the work, so the messages that still wait for their hooks are not sent. */
  dropMessages(): void {
    this.#unsent.abort(refusal("The message was not sent, because you stopped it while its hooks ran."));
    this.#unsent = new AbortController();
  }

  /** It waits for the first work, so that a session which is only looked at runs nothing. */
  start(signal: AbortSignal): Promise<void> {
    const { ledger } = this.#setup;
    const { mainId } = ledger.state;
    if (this.#started?.mainId !== mainId) {
      const [first] = ledger.queries.eventsAfter(0, ["session_started"], 1);
      const isCleared = this.#started || (first?.type === "session_started" && first.follows);
      const source = ledger.contextOf(mainId).messages.length > 0 ? "resume" : isCleared ? "clear" : "startup";
      // The agent that asks first may be stopped, and the others wait for the same hooks.
      this.#started = { mainId, done: this.#tellStart(source, new AbortController().signal).catch(() => {}) };
    }
    return unlessAborted(this.#started.done, signal);
  }

  async afterCompaction({ isMain, signal }: RunContext): Promise<void> {
    if (isMain) await this.#tellStart("compact", signal);
  }

  async #tellStart(source: string, signal: AbortSignal): Promise<void> {
    const { ledger } = this.#setup;
    const agent = mainOf(ledger.state);
    const hooks = this.#on("SessionStart").filter((hook) => matches(hook, [source]));
    const { decision, reason, context } = await this.#runner.run(hooks, { agent, fields: { source }, signal });
    if (decision === "deny" && reason) ledger.publish({ type: "warning", text: `A SessionStart hook says: ${reason}` });
    ledger.commit(noteFrom("SessionStart", agent.id, context));
  }

  #on(event: HookEvent): Hook[] {
    return this.#setup.hooks.filter((hook) => hook.event === event);
  }

  /** Undefined if no hook is for this call. */
  async #onCall(
    event: HookEvent,
    { agent, signal }: RunContext,
    { call, tool }: CallSite,
    action: Action,
    more: object,
  ): Promise<Outcome | undefined> {
    const isBefore = event === "PreToolUse";
    const runFor = (seenAs: string, seen: Pick<Action, "input" | "effects">) => {
      const hooks = this.#on(event).filter(
        ({ onlyIf }) => !onlyIf || this.#covers(onlyIf, agent.id, seenAs, seen.effects),
      );
      return viewsOf(seenAs, seen, isBefore).flatMap(({ name, aliases, input }) => {
        const own = hooks.filter((hook) => matches(hook, [name, ...aliases]));
        const fields = { tool_name: name, tool_input: input, tool_use_id: call, ...more };
        return own.length > 0 ? this.#runner.run(own, { agent, fields, signal }) : [];
      });
    };
    // A guard on commands also sees a check and those of a skill. It can object to them, and no more.
    const indirect = (isBefore ? [action.check ?? [], action.commands ?? []].flat() : [])
      .flatMap((command) => runFor("run_command", { input: { command }, effects: { command, repeatable: false } }))
      .map(async (running): Promise<Outcome> => {
        const { decision, reason, stop } = await running;
        return decision === "allow" ? { stop } : { decision, reason, stop };
      });
    const running = [...runFor(tool, action), ...indirect];
    return running.length > 0 ? combineOutcomes(await Promise.all(running)) : undefined;
  }

  #covers(rules: readonly string[], agent: string, tool: string, effects: Action["effects"]): boolean {
    const permissions = this.#setup.workspaces.permissions(agent);
    const { disk } = permissions;
    const set = new RuleSet("deny", rules, { workspace: disk.root, userHome: disk.resolve("~").real });
    return rulesAgainst(permissions, set, tool, effects).length > 0;
  }

  #commit(run: RunContext, { stop }: Outcome, events: NewEvent[]): void {
    if (stop) run.end({ status: "stopped", reason: `a hook stopped it: ${oneLine(stop, 400)}`, result: null }, events);
    run.commit(events);
  }
}
