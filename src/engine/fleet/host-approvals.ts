// Asks the user about the hosts that sandboxed commands come to need as they run.
import { randomUUID } from "node:crypto";
import { type FleetState, isLive, type NewEvent } from "../../protocol/index.ts";
import { unlessAborted } from "../../util/index.ts";
import type { RunContext } from "../loop/index.ts";
import {
  type HostGate,
  localPortsFor,
  NETWORK,
  type Objection,
  objectionsToHost,
  type Permissions,
  throwIfDenied,
} from "../policy/index.ts";
import { type Asker, seekApproval } from "./questions.ts";
import { limitsIn, type SessionServices } from "./services.ts";

export interface SandboxedCommand {
  run: RunContext;
  text: string;
  /** It may outlive the run, which does not wait for it. */
  isBackground: boolean;
  permissions(): Permissions;
}

interface SharedQuestion {
  /** False if it ended with no decision. Rejects on a no. */
  isGranted: Promise<boolean>;
  waiters: Set<unknown>;
}

/** By the reason for asking. */
const openQuestions = new WeakMap<SessionServices, Map<string, SharedQuestion>>();

export function hostGateFor(services: SessionServices, command: SandboxedCommand): HostGate {
  /** An answer holds for the rest of the command. */
  const decisions = new Map<string, Promise<void>>();
  return {
    localPorts: localPortsFor(command.permissions(), command.text),
    async admit(destination, onWait, signal) {
      const objections = () => objectionsToHost(command.permissions(), destination);
      throwIfDenied(objections());
      const [{ reason } = { reason: "" }] = objections();
      if (!reason) return;
      if (!decisions.has(reason)) {
        const endWait = onWait();
        decisions.set(reason, decide(services, command, reason, objections, signal).finally(endWait));
      }
      await decisions.get(reason);
    },
  };
}

async function decide(
  services: SessionServices,
  command: SandboxedCommand,
  reason: string,
  objections: () => Objection[],
  signal: AbortSignal,
): Promise<void> {
  const { run, isBackground } = command;
  async function untilDecided(): Promise<void> {
    while (objections().length > 0) {
      signal.throwIfAborted();
      if (!isBackground) run.signal.throwIfAborted();
      const { isGranted, waiters } = questionOn(services, command, reason, objections);
      try {
        if (await unlessAborted(isGranted, signal)) return;
      } finally {
        waiters.delete(command);
        services.ledger.waiters.recheck();
      }
    }
  }
  const decided = untilDecided();
  // A wait whose work throws does not take its slot back.
  const settled = decided.catch(() => {});
  if (!isBackground && services.ledger.broadcast.isAttended) {
    const { personTimeoutMs } = limitsIn(services);
    const until = personTimeoutMs ? Date.now() + personTimeoutMs : undefined;
    await run.wait({ on: "answer", text: "the user's approval", until }, () => settled);
  }
  return decided;
}

/** Commands that need the same host at the same time share one question. */
function questionOn(
  services: SessionServices,
  command: SandboxedCommand,
  reason: string,
  objections: () => Objection[],
): SharedQuestion {
  const open = openQuestions.get(services) ?? new Map<string, SharedQuestion>();
  openQuestions.set(services, open);
  const known = open.get(reason);
  known?.waiters.add(command);
  if (known) return known;

  const { run, text } = command;
  const waiters = new Set<unknown>([command]);
  const wasLive = isLive(run.agent);
  const isGranted = seekApproval(
    services,
    askerFor(run),
    { call: randomUUID(), tool: NETWORK },
    {
      label: "access",
      preview: () => text,
      consequence: "The command stays in the sandbox.",
      // The end of a run closes its questions, so a command that is still waiting asks again.
      isMoot: () => waiters.size === 0 || (wasLive && !isLive(run.agent)),
    },
    objections,
  ).finally(() => open.delete(reason));
  open.set(reason, { isGranted, waiters });
  return { isGranted, waiters };
}

/** Asks in the agent's name, but apart from its run. */
const askerFor = ({ id, state, ledger }: RunContext): Asker => ({
  id,
  state,
  commit: (events) => ledger.commit(events),
  until: (condition, options) => ledger.waiters.until(condition, new AbortController().signal, options),
  wait: (_, work) => work(),
});

/** No command outlives the session's last owner, so nothing waits for these any more. */
export const closeHostQuestions = ({ questions }: FleetState): NewEvent[] =>
  Object.values(questions)
    .filter(({ rules }) => rules?.some((rule) => rule.startsWith(`${NETWORK}(`)))
    .map(({ id }) => ({ type: "question_closed", question: id, answer: null }));
