// Keeps a window of a map's items at work, and lets each finished one leave memory. Like the agent loop, it decides
// everything from the state, so recovery is just running it.

import { setImmediate as nextTurn } from "node:timers/promises";
import {
  type Agent,
  agentOf,
  choiceIn,
  indexOfItem,
  isLive,
  itemIdOf,
  MAX_FAILURES_IN_A_ROW,
  mapOf,
  mapsOf,
  type NewEvent,
  runOf,
} from "../../protocol/index.ts";
import { oneLine, shortId } from "../../text/index.ts";
import { messageOf } from "../../util/index.ts";
import { ask, type ItemStart, limitsIn, type Maps, pauseEvents, type SessionServices } from "../fleet/index.ts";
import { messageTo } from "../journal/index.ts";
import type { RunContext } from "../loop/index.ts";
import { isToppedUp } from "../policy/index.ts";
import { consentQuestion, describeTerms, endingOf } from "./ending.ts";
import { endEvent, goOnEvents, startEvents } from "./items.ts";
import { OutputKeeper } from "./output-keeper.ts";
import { hasItemsToStart, nextItems, remainingItems } from "./queue.ts";

const FIRST_WINDOW = 2;
/** In one turn of the event loop. Items that start together tend to end together, and a whole window would hold up the screen. */
const STARTS_A_TURN = 4;

type Move = "resize" | "go on" | "pause" | "start" | "dispatch" | "finish";

export class MapRunner implements Maps {
  readonly #services: SessionServices;
  readonly #outputs: OutputKeeper;
  /** The items that have ended, until their rows are committed. */
  readonly #leaving = new Set<string>();
  #isClosed = false;

  constructor(services: SessionServices) {
    this.#services = services;
    this.#outputs = new OutputKeeper(services.ledger);
  }

  get isBusy(): boolean {
    return this.#leaving.size > 0 || this.#outputs.isBusy;
  }

  async run(run: RunContext): Promise<void> {
    const { agent } = run;
    const map = mapOf(agent);
    this.#goOn(run);
    for (;;) {
      await run.until(() => this.#nextMove(agent) !== undefined);
      const move = this.#nextMove(agent);
      if (move === "resize") run.commit([{ type: "map_changed", agent: agent.id, concurrency: this.#concurrency }]);
      if (move === "go on") this.#goOn(run);
      if (move === "pause") return this.#pause(run);
      if (move === "start") {
        const room = this.#windowOf(agent) - map.activeIds.length;
        const items = nextItems(run.ledger, map, Math.min(room, STARTS_A_TURN));
        run.commit(items.flatMap((item) => startEvents(this.#services, agent, item)));
        // Items that fail at once would otherwise keep the event loop to themselves.
        await nextTurn();
      }
      if (move === "dispatch") await this.#services.starter.dispatch(run, this.#startsOf(agent));
      if (move === "finish" && (await this.#finish(run))) return;
    }
  }

  notice(hasLoop: (id: string) => boolean): void {
    const { state } = this.#services.ledger;
    for (const agent of mapsOf(state)) {
      const isOver = (item: Agent) => !isLive(item) && !item.remote;
      const ended = mapOf(agent).activeIds.filter(
        (id) => !hasLoop(id) && !this.#leaving.has(id) && isOver(agentOf(state, id)),
      );
      if (ended.length > 0) this.#release(agent, ended).catch(this.#services.ledger.onFault);
      else this.#outputs.keepUp(agent);
    }
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await this.#outputs.close();
  }

  get #concurrency(): number {
    return limitsIn(this.#services).maxConcurrent;
  }

  /** What a reply costs is only a guess until one has come, and a full window of guesses could overrun a budget. */
  #windowOf(agent: Agent): number {
    const { concurrency } = mapOf(agent);
    const { tokens, usd } = limitsIn(this.#services).budget;
    const isBlind = (tokens ?? usd) !== null && agent.usage.outputTokens === 0;
    return isBlind ? Math.min(concurrency, FIRST_WINDOW) : concurrency;
  }

  /** Undefined while there is nothing to do but wait for the items at work. */
  #nextMove(agent: Agent): Move | undefined {
    const map = mapOf(agent);
    const { maxConcurrent, budget } = limitsIn(this.#services);
    const [cutShort] = map.cutShortIds;
    const { exhausted } = cutShort ? runOf(agentOf(this.#services.ledger.state, cutShort)) : {};
    const { remote } = runOf(agent);
    const hasFailedTooOften = map.failuresInARow >= MAX_FAILURES_IN_A_ROW;
    if (map.concurrency !== maxConcurrent && !remote) return "resize";
    if (exhausted && isToppedUp(exhausted, budget)) return "go on";
    // Only the latest failures count, and the workflow keeps the window by itself.
    if (agent.workflow)
      return hasFailedTooOften && hasItemsToStart(map) && !this.#services.starter.isBehind(agent) ? "pause" : undefined;
    if (remote && agent.childIds.length > 0) return "dispatch";
    if (cutShort || !hasItemsToStart(map)) return map.activeIds.length === 0 ? "finish" : undefined;
    if (hasFailedTooOften) return "pause";
    if (remote) return map.activeIds.length === 0 ? "dispatch" : undefined;
    return map.activeIds.length < this.#windowOf(agent) ? "start" : undefined;
  }

  /** For workers: the items that go on, and then all that are left. */
  *#startsOf(agent: Agent): Generator<ItemStart> {
    const map = mapOf(agent);
    for (const id of [...agent.childIds]) yield { id, events: [] };
    for (const item of map.cutShortIds.length > 0 ? [] : remainingItems(this.#services.ledger, map))
      yield { id: itemIdOf(agent.id, item.index), events: startEvents(this.#services, agent, item) };
  }

  #goOn(run: RunContext): void {
    const items = mapOf(run.agent).cutShortIds.map((id) => agentOf(run.state, id));
    run.commit(items.flatMap((item) => goOnEvents(this.#services, run.agent, item, "The map goes on, so")));
  }

  #pause(run: RunContext): void {
    const { agent, state, record } = run;
    const { failuresInARow, lastFailure = "" } = mapOf(agent);
    const reason = `${failuresInARow} items failed in a row, the last because ${oneLine(lastFailure, 500)}`;
    const text = `The map is paused: ${reason}. Tell the user, who can go on with /map retry ${agent.ref}, or stop it.`;
    const finding: NewEvent[] =
      record.parent && record.by !== "program"
        ? [messageTo(record.parent, { kind: "finding", from: agent.id, text })]
        : [];
    run.commit([...finding, ...pauseEvents(state, agent, reason)]);
  }

  /** False if the map has more to do after all. */
  async #finish(run: RunContext): Promise<boolean> {
    const { agent } = run;
    const { isTrial, cutShortIds } = mapOf(agent);
    const whyHeld = isTrial && cutShortIds.length === 0 ? await this.#seekConsent(run) : undefined;
    if (this.#nextMove(agent) !== "finish") return false;
    const problem = await this.#outputs.write(agent).then(() => undefined, messageOf);
    if (this.#nextMove(agent) !== "finish") return false;
    const ending = endingOf(run.ledger, agent, whyHeld);
    if (!problem) run.end(ending);
    else run.end({ ...ending, status: "failed", reason: `its rows are kept, but could not be written: ${problem}` });
    return true;
  }

  /** Raises the limit, or returns why not. */
  async #seekConsent(run: RunContext): Promise<string | undefined> {
    const { id, agent, record } = run;
    const { spec, limit } = mapOf(agent);
    const query = {
      kind: "approval" as const,
      text: consentQuestion(agent),
      detail: describeTerms(spec),
      options: ["once", "no"],
    };
    const answer = await ask(this.#services, run, `map ${record.number}`, query);
    const { budget, maxPerTurn } = limitsIn(this.#services);
    if (answer !== null && choiceIn(answer) !== "once") {
      run.commit([{ type: "map_changed", agent: id, limit }]);
      return `the user did not want the rest to run (${oneLine(answer, 300)})`;
    }
    if (answer === null && budget.tokens === null && budget.usd === null)
      return `the rest would pass the ${maxPerTurn} runs of maxPerTurn, and so needs the user's approval or a session budget, and had neither. The user can go on with /map resume ${agent.ref}, or flotilla map --resume ${shortId(run.state.sessionId)}`;
    run.commit([{ type: "map_changed", agent: id, limit: spec.total }]);
    return undefined;
  }

  /** An item's row is final only once its commands have ended, and all that they changed is known. */
  async #release(agent: Agent, ids: readonly string[]): Promise<void> {
    const { ledger, workspaces, worktrees } = this.#services;
    const items = ids.map((id) => agentOf(ledger.state, id));
    for (const id of ids) this.#leaving.add(id);
    const jobs = items.flatMap(({ runs }) => runs.flatMap((run) => run.jobs));
    await Promise.all([
      ...jobs.map((job) => workspaces.jobs.forget(job, "ended with its item")),
      ...items.map((item) => worktrees.removed(item)),
    ]);
    if (this.#isClosed) return;
    ledger.commit(items.map((item) => endEvent(this.#services, agent, item, indexOfItem(item.id))));
    for (const id of ids) this.#leaving.delete(id);
    this.#outputs.keepUp(agent);
  }
}
