// Brings the starter's controls into an attempt's session. Applying the same ones again changes nothing.
import { type Agent, isLive, type NewEvent, runOf } from "../../protocol/index.ts";
import { type Controls, isPausedBy } from "../cluster/index.ts";
import { pauseEvents, type SessionServices } from "../fleet/index.ts";
import type { Assignment } from "./assignment.ts";
import { rulesUnder } from "./session.ts";

/** Giving up the slot costs a new checkout and its setup, so a short wait is sat out. */
const LINGER_MS = 10_000;

export class Steering {
  /** That of the controls which were applied last. */
  version = 0;
  hasParkedToAsk = false;
  readonly #assignment: Assignment;
  readonly #services: SessionServices;
  readonly #agent: Agent;
  /** The ids of all the messages that the agent has been given, here or on another worker. */
  readonly #received: Set<string>;
  #stopAttending?: () => void;
  /** When the present wait began, and when the starter was last heard from. */
  #waitingSince?: number;
  #heardAt = Date.now();

  constructor(assignment: Assignment, services: SessionServices, agent: Agent) {
    this.#assignment = assignment;
    this.#services = services;
    this.#agent = agent;
    const events = services.ledger.queries.eventsOf(agent.id);
    this.#received = new Set(events.flatMap((event) => (event.type === "letter_queued" ? event.letter.id : [])));
  }

  apply(): void {
    const { copy, position, handOn } = this.#assignment;
    const { ledger } = this.#services;
    const { controls } = copy;
    if (!controls || !isLive(this.#agent)) return;
    if (controls.version !== this.version) {
      [this.version, this.#heardAt] = [controls.version, Date.now()];
      ledger.commit(this.#ruleEvents(controls));
    }
    ledger.commit(this.#messageEvents(controls));
    this.#attend(controls.isAttended && copy.silentAt !== controls.version);
    if (handOn.aborted || isPausedBy(controls, position)) this.#pause();
  }

  /** A run that waits for a person, or for the budget, gives up its slot. One whose starter has fallen silent is denied. */
  parkIfWaiting(lacksBudget: boolean): void {
    const { copy, machine, lostAfterMs } = this.#assignment;
    const { ledger, workspaces } = this.#services;
    const isAsking = Object.keys(ledger.state.questions).length > 0;
    const now = Date.now();
    this.#waitingSince = isAsking || lacksBudget ? (this.#waitingSince ?? now) : undefined;
    if (this.#waitingSince === undefined) return;
    if (isAsking && now - Math.max(this.#waitingSince, this.#heardAt) > lostAfterMs) copy.silentAt = this.version;
    const isHeld = this.#heardAt > this.#waitingSince && copy.controls?.held.includes(this.#assignment.position);
    const isSlotWanted = machine.busySlots >= machine.info.slots;
    // A job cannot move to another worker.
    if (now - this.#waitingSince < LINGER_MS || (workspaces.jobs.isBusy() && !lacksBudget)) return;
    if (!lacksBudget && !(isHeld && isSlotWanted && runOf(this.#agent).status === "waiting")) return;
    this.hasParkedToAsk = !lacksBudget;
    this.#pause();
  }

  #pause(): void {
    const { ledger } = this.#services;
    if (isLive(this.#agent) && !runOf(this.#agent).pausing) ledger.commit(pauseEvents(ledger.state, this.#agent));
  }

  #ruleEvents({ choices: wanted, grants }: Controls): NewEvent[] {
    const { setup, ledger } = this.#services;
    const { choices, grants: known } = ledger.state;
    const { mode: permissions, allow, importedAllow } = rulesUnder(this.#assignment, wanted.permissions);
    Object.assign(setup.configuration.settings.permissions, { allow, importedAllow });
    const rules = grants.filter((rule) => !known.includes(rule));
    const hasChanged = choices.permissions !== permissions || choices.code !== wanted.code;
    return [
      ...(hasChanged ? [{ type: "choices_changed" as const, choices: { permissions, code: wanted.code } }] : []),
      ...(rules.length > 0 ? [{ type: "rules_granted" as const, rules }] : []),
    ];
  }

  #messageEvents({ runs }: Controls): NewEvent[] {
    const { messages = [], answers = {} } = runs[this.#assignment.position] ?? {};
    const fresh = messages.filter(({ id }) => !this.#received.has(id));
    for (const { id } of fresh) this.#received.add(id);
    return [
      ...fresh.map((letter): NewEvent => ({ type: "letter_queued", agent: this.#agent.id, letter })),
      ...Object.entries(answers)
        .filter(([question]) => question in this.#services.ledger.state.questions)
        .map(([question, answer]): NewEvent => ({ type: "question_closed", question, answer })),
    ];
  }

  #attend(isAttended: boolean): void {
    const { broadcast, waiters } = this.#services.ledger;
    if (isAttended === broadcast.isAttended) return;
    this.#stopAttending?.();
    this.#stopAttending = isAttended ? broadcast.listen(() => {}, "starter") : undefined;
    waiters.recheck();
  }
}
