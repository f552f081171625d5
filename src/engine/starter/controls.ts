// What the starter wants of a workflow, worked out from the session's state. So after a restart it wants the same.

import { isLive, runOf } from "../../protocol/index.ts";
import { type Controls, MAX_OPEN_RUNS, type RunControls, type RunStatus } from "../cluster/index.ts";
import type { SessionServices } from "../fleet/index.ts";
import { concurrencyOf } from "../settings/index.ts";
import type { OpenWorkflow } from "./cluster.ts";
import type { Collector, OpenRun } from "./collector.ts";
import { portable } from "./history.ts";
import { answerTo } from "./questions.ts";

/** The workers' slots are the real limit. What goes beyond them waits in Temporal's queue. */
const DEFAULT_WINDOW = 128;

export function controlsOf(
  services: SessionServices,
  { owner, workflow }: OpenWorkflow,
  collector: Collector,
): Omit<Controls, "version"> {
  const { ledger, workspaces, setup } = services;
  const { choices, grants } = ledger.state;
  const runs: Controls["runs"] = Object.fromEntries(
    [...collector.stopped].map((position) => [position, { isStopped: true }]),
  );
  const held: number[] = [];
  for (const agent of collector.runs.filter(isLive)) {
    const status = collector.statusOf(agent);
    const own = runControlsOf(services, agent, status);
    if (Object.values(own).some(Boolean)) runs[agent.remote.position] ??= own;
    if (own.isPaused || status?.questions.some(({ id }) => own.answers?.[id] === undefined))
      held.push(agent.remote.position);
  }
  const startsNoMore = runOf(owner).status === "paused" || Boolean(owner.map?.cutShortIds.length);
  // A chat's mode is about this machine.
  const { value: window } = concurrencyOf(setup.configuration, { ...choices, mode: null }, DEFAULT_WINDOW);
  return {
    isOver: workflow.isClosing,
    window: Math.min(window, MAX_OPEN_RUNS),
    share: workflow.share,
    until: startsNoMore ? workflow.next : undefined,
    held,
    // The main agent answers for any but an item.
    isAttended: !owner.map || ledger.broadcast.isAttended,
    choices: { permissions: workspaces.mode, code: choices.code },
    grants,
    runs,
  };
}

function runControlsOf(services: SessionServices, agent: OpenRun, status?: RunStatus): RunControls {
  const { pausing, status: own } = runOf(agent);
  // Its task is in the store already.
  const messages = agent.inbox.flatMap((message) =>
    message.kind === "task" ? [] : portable(services, agent, message),
  );
  const answers = (status?.questions ?? []).flatMap((question) => {
    const answer = answerTo(services.ledger.state, agent, question);
    return answer === undefined ? [] : [[question.id, answer] as const];
  });
  return {
    isPaused: pausing || own === "paused" || undefined,
    messages: messages.length > 0 ? messages : undefined,
    answers: answers.length > 0 ? Object.fromEntries(answers) : undefined,
  };
}
