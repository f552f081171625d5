import type { DurableEvent, Source } from "../events.ts";
import { addUsage, tokensOf, type Usage } from "../usage.ts";
import {
  type Agent,
  activeMsOf,
  agentOf,
  type FleetState,
  isLive,
  lineageOf,
  liveAgents,
  mainOf,
  newTurn,
  type Run,
  runOf,
} from "./fleet.ts";
import { noteBatch, noteChanges, noteCommandChanges, noteSnapshot } from "./fold-files.ts";
import { changeMap, createMap, endItem, startItem } from "./fold-maps.ts";
import { addAgent, changeStatus, dismiss, finishRun, moveToBackground, reindexAfter, startRun } from "./fold-runs.ts";
import { foldWorkers } from "./fold-workers.ts";

type AgentEvent = Exclude<Extract<DurableEvent, { agent: string }>, { type: "agent_created" | "item_started" }>;

const KEYS_KEPT = 200;

const latestRuns = (state: FleetState): Run[] => Object.values(state.agents).flatMap(({ runs }) => runs.slice(-1));

export function foldFleet(state: FleetState, event: DurableEvent): void {
  state.seq = event.seq;
  switch (event.type) {
    case "session_started":
      state.sessionId = event.sessionId;
      state.cwd = event.cwd;
      state.starter = event.starter;
      if (event.isPrivate) state.ownFolder = event.cwd;
      break;
    case "session_recovered":
      for (const run of liveAgents(state).map(runOf)) {
        if (run.status !== "queued") run.waiting = undefined;
        if (run.status !== "paused") run.status = "queued";
      }
      break;
    case "time_skipped":
      skipTime(state, event.ms);
      break;
    case "choices_changed":
      Object.assign(state.choices, event.choices);
      if (event.choices.model) for (const turn of mainOf(state).runs.slice(-1)) turn.formerModels = undefined;
      state.cwd = state.choices.computer ?? state.ownFolder ?? state.cwd;
      break;
    case "session_renamed":
      state.title = event.title;
      break;
    case "command_ran":
      noteReceived(state, event.key);
      break;
    case "rules_granted":
      if (event.forTurn) state.turn.grants = [...(state.turn.grants ?? []), ...event.rules];
      else state.grants.push(...event.rules);
      break;
    case "halted":
      mainOf(state).inbox = mainOf(state).inbox.map((message) => ({ ...message, quiet: true }));
      for (const run of latestRuns(state)) Object.assign(run, { exhausted: undefined, outage: undefined });
      break;
    case "agents_dismissed":
      for (const agent of event.agents.map((id) => agentOf(state, id)))
        reindexAfter(state, agent, () => dismiss(agent));
      break;
    case "board_cleared":
      state.board = [];
      break;
    case "agent_created": {
      const { agent: id, ref, kind, name, depth, tools } = event;
      addAgent(state, { id, ref, kind, name, depth, tools });
      break;
    }
    case "item_started":
      startItem(state, event);
      break;
    case "job_ended": {
      const job = state.jobs[event.job];
      const { exitCode, reason, failedParts } = event;
      if (job) job.end = { exitCode, reason, ...(failedParts && { failedParts }) };
      break;
    }
    case "changes_found":
      noteSnapshot(state, event.snapshot);
      noteCommandChanges(state, event);
      break;
    case "watch_lost":
      for (const job of event.jobs.flatMap((id) => state.jobs[id] ?? []))
        if (event.paths) job.unkept = [...new Set([...(job.unkept ?? []), ...event.paths])];
        else job.unwatched = true;
      break;
    case "question_asked":
      state.questions[event.question.id] = event.question;
      break;
    case "question_closed":
      delete state.questions[event.question];
      state.answers[event.question] = event.answer;
      takeMessages(agentOf(state, state.mainId), [event.question]);
      break;
    default:
      foldAgent(state, agentOf(state, event.agent), event);
  }
}

function foldAgent(state: FleetState, agent: Agent, event: AgentEvent): void {
  const current = agent.runs.at(-1);
  // The clock moves with every event, so a crash costs it no more than one step.
  if (current) Object.assign(current, { activeMs: activeMsOf(current, event.at), clockAt: event.at });
  switch (event.type) {
    case "agent_backgrounded":
      reindexAfter(state, agent, () => moveToBackground(state, agent, event));
      break;
    case "run_started":
      reindexAfter(state, agent, () => startRun(state, agent, event.spec, event.at));
      break;
    case "status_changed":
      reindexAfter(state, agent, () => changeStatus(agent, event));
      break;
    case "pause_changed":
      runOf(agent).pausing = event.pausing;
      break;
    case "run_ended":
      reindexAfter(state, agent, () => finishRun(state, agent, event));
      break;
    case "letter_queued":
      agent.inbox.push(event.letter);
      if (event.letter.kind === "user") noteReceived(state, event.letter.id);
      if (event.letter.kind === "user" && agent.id === state.mainId) state.turn = newTurn();
      break;
    case "message_added":
      for (const { reason } of event.blocks) if (reason) runOf(agent).closing = reason;
      takeMessages(
        agent,
        event.blocks.flatMap((block) => block.letter ?? []),
      );
      break;
    case "replied": {
      const run = runOf(agent);
      run.steps += 1;
      if (agent.id === state.mainId && !run.formerModels) state.model = event.model ?? run.model;
      break;
    }
    case "fell_back": {
      const run = runOf(agent);
      Object.assign(run, { model: event.model, formerModels: [...(run.formerModels ?? []), run.model] });
      break;
    }
    case "usage_counted":
      countUsage(state, agent, event.usage);
      break;
    case "call_started":
      runOf(agent).activity = `${event.tool} ${event.label}`.trim();
      break;
    case "call_ended":
      takeMessages(agent, event.letters ?? []);
      if (event.source) noteSource(runOf(agent), event.source);
      break;
    case "files_changed":
      noteChanges(state, agent, event.changes);
      break;
    case "job_started": {
      const { job: id, command, background, sandboxed, process, snapshot, unwatched, at: startedAt } = event;
      const watch = { startedAt, run: agent.runs.length, watchedRoot: snapshot?.root, unwatched };
      const marks = { ...(sandboxed && { sandboxed }), ...(event.isHook && { isHook: event.isHook }) };
      if (snapshot) noteSnapshot(state, snapshot);
      state.jobs[id] = { id, agent: agent.id, command, background, process, ...watch, ...marks };
      state.jobCount += 1;
      if (background && !agent.item) state.board.push(id);
      if (isLive(agent)) runOf(agent).jobs.push(id);
      break;
    }
    case "worktree_opened":
    case "worktree_changed":
      agent.worktree = event.worktree;
      break;
    case "batch_began":
      state.batch = { ...event.batch, agent: agent.id };
      break;
    case "batch_ended":
      if (event.isMade && state.batch) noteBatch(state, agent, state.batch);
      state.batch = undefined;
      break;
    case "answer_judged":
      runOf(agent).verdicts.push({ by: event.by, passed: event.passed, outcome: event.outcome, caveat: event.caveat });
      break;
    case "terms_changed":
      runOf(agent).session = event.session;
      break;
    case "session_reported":
      Object.assign(runOf(agent), structuredClone(event.report));
      break;
    case "rewound":
      takeMessages(agent, event.letters);
      break;
    case "map_created":
      createMap(state, agent, event);
      break;
    case "map_changed":
      changeMap(state, agent, event);
      break;
    case "item_ended":
      endItem(state, agent, event);
      break;
    case "workflow_opened":
    case "workflow_changed":
    case "workflow_closed":
    case "remote_changed":
      foldWorkers(state, agent, event);
      break;
    case "agent_defined":
    case "hooks_ran":
    case "compacted":
    case "withdrawn":
      break;
    default:
      event satisfies never;
  }
}

function noteReceived(state: FleetState, key: string): void {
  state.received = [...state.received.slice(1 - KEYS_KEPT), key];
}

function skipTime(state: FleetState, ms: number): void {
  for (const run of liveAgents(state).map(runOf)) {
    run.clockAt += ms;
    if (run.waiting?.until && run.waiting.on !== "model")
      run.waiting = { ...run.waiting, until: run.waiting.until + ms };
  }
  for (const question of Object.values(state.questions))
    if (question.deadline) state.questions[question.id] = { ...question, deadline: question.deadline + ms };
}

function noteSource({ sources }: Run, source: Source): void {
  if (!sources.some(({ name }) => name === source.name)) sources.push(source);
}

function takeMessages(agent: Agent, ids: readonly string[]): void {
  if (ids.length === 0) return;
  const taken = new Set(ids);
  agent.inbox = agent.inbox.filter(({ id }) => !taken.has(id));
}

function countUsage(state: FleetState, agent: Agent, usage: Usage): void {
  state.usage = addUsage(state.usage, usage);
  state.longestReply = Math.max(state.longestReply, usage.outputTokens);
  state.spentUsd += usage.costUsd ?? 0;
  for (const spender of agent.item ? [agent, agentOf(state, agent.item.map)] : [agent]) {
    const run = spender.runs.at(-1);
    spender.usage = addUsage(spender.usage, usage);
    if (run) run.usage = addUsage(run.usage, usage);
  }
  for (const member of lineageOf(state, agent.id).filter(isLive)) runOf(member).treeTokens += tokensOf(usage);
}
