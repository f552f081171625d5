// The one pipeline for tool calls: check, order, authorize, journal, run, cut to size.
import { agentOf, FlotillaError, type NewEvent, refusal } from "../../protocol/index.ts";
import { formatCount, headWithin, oneLine } from "../../text/index.ts";
import { isRecord, jsonIn, messageOf } from "../../util/index.ts";
import type { AgentContext, PendingCall } from "../journal/index.ts";
import { type Effects, mustFollow } from "../policy/index.ts";
import { type AgentConfig, digest, roomForEach } from "./config.ts";
import type { Host } from "./host.ts";
import type { Action, ToolContext, ToolResult } from "./tool.ts";

const OUTCOME_UNKNOWN: ToolResult = {
  ok: false,
  text: "Outcome unknown: Flotilla was interrupted while this call ran, and has not run it again. Check what it did before you repeat it.",
};

/** Gives every call of the latest reply its result. They run in parallel, except where one must see another's effects. */
export async function finishCalls(host: Host, context: AgentContext): Promise<void> {
  if (context.pending.length === 0) return;
  const config = host.kit();
  const room = roomForEach(config, context.pending.length);
  const underWay: { effects?: Effects; done: Promise<void> }[] = [];
  const calls = context.pending
    .filter(({ result }) => !result)
    .map((pending) => new Call(host, context, pending, room));
  const plans = await Promise.all(calls.map((call) => call.plan(config)));
  for (const [index, call] of calls.entries()) {
    const effects = plans[index];
    const ahead = underWay.filter((earlier) => effects && earlier.effects && mustFollow(effects, earlier.effects));
    const done = Promise.all(ahead.map((earlier) => earlier.done)).then(() =>
      host.attend(() => call.finish(ahead.length > 0)),
    );
    underWay.push({ effects, done });
  }
  const outcomes = await Promise.allSettled(underWay.map(({ done }) => done));
  for (const outcome of outcomes) if (outcome.status === "rejected") throw outcome.reason;
}

class Call {
  readonly #host: Host;
  readonly #context: AgentContext;
  readonly #pending: PendingCall;
  readonly #room: number;
  #replan: () => Action = () => {
    throw new Error("the call was not planned");
  };
  #action?: Action;

  constructor(host: Host, context: AgentContext, pending: PendingCall, room: number) {
    this.#host = host;
    this.#context = context;
    this.#pending = pending;
    this.#room = room;
  }

  /** Its effects. Where planning fails, the failure is its result. */
  async plan({ tools, specs }: AgentConfig): Promise<Effects | undefined> {
    const { tool: name, input } = this.#pending.call;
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
    return this.#action?.effects;
  }

  /** After `waited`, paths may lead elsewhere than they did, so it is planned again. */
  async finish(waited: boolean): Promise<void> {
    try {
      // Its tool may be gone since the crash, which says nothing about what the call did.
      if (this.#pending.started && !this.#action) return void this.#conclude(OUTCOME_UNKNOWN);
      this.#conclude(await this.#perform(waited || !this.#action ? this.#replan() : this.#action));
    } catch (error) {
      if (this.#host.signal.aborted || (error instanceof FlotillaError && error.code === "storage")) throw error;
      this.#conclude({ ok: false, text: `Error: ${messageOf(error)}` });
    }
  }

  async #perform(action: Action): Promise<ToolResult> {
    const { started, changes, call } = this.#pending;
    const { repeatable } = action.effects;
    if (started && !repeatable) return OUTCOME_UNKNOWN;
    const recovered = changes && action.recover?.(changes);
    if (recovered) return recovered;

    if (action.ready) await action.ready();
    const site = { call: call.id, tool: call.tool };
    const { approved, sandboxPolicy } = await this.#host.authorize(site, action);
    const start: NewEvent = { type: "call_started", agent: this.#host.id, ...site, label: shortLabel(action) };
    this.#host.commit(started ? [] : [start], !repeatable);
    return action.run(approved, sandboxPolicy);
  }

  #conclude(result: ToolResult, events: readonly NewEvent[] = []): ToolResult {
    if (this.#pending.result) return result;
    const { id, tool, input } = this.#pending.call;
    const { ok = true, text, fitted, essence = text, ...details } = result;
    const shown = text.trim() === "" ? "(no output)" : fitted ? text : this.#fit(text);
    const fingerprint = digest(tool, canonical(input), essence);
    const label = this.#pending.started || !this.#action ? undefined : shortLabel(this.#action);
    this.#host.commit([
      ...events,
      { type: "call_ended", agent: this.#host.id, call: id, tool, ok, text: shown, fingerprint, label, ...details },
    ]);
    return result;
  }

  #fit(text: string): string {
    const start = headWithin(text, this.#room);
    if (start === text) return text;
    const place = this.#host.spill(this.#pending.call.id, text);
    return `${start}\n[Cut after ${formatCount(start.length)} of ${formatCount(text.length)} characters. All of it is in ${place}]`;
  }

  #toolContext(): ToolContext {
    const host = this.#host;
    const { id: agent, ledger, signal } = host;
    const call = this.#pending.call.id;
    const services = host.servicesFor({ call, tool: this.#pending.call.tool });
    return {
      ...services,
      agent: agentOf(ledger.state, agent),
      state: ledger.state,
      signal,
      room: this.#room,
      resumed: this.#pending.started,
      seen: (path, orFetched) =>
        (orFetched ? this.#context.fetched.findLast((read) => read.path === path) : undefined) ??
        this.#context.seen.get(path),
      sectionsOf: (path) => this.#context.sections.get(path) ?? [],
      warn: (text) => ledger.publish({ type: "warning", text }),
      record(changes) {
        services.checkClaims(changes);
        host.commit([{ type: "files_changed", agent, call, changes }], true);
      },
      stream: (text) => ledger.publish({ type: "output_delta", agent, call, text }),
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
