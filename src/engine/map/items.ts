// The events that begin and end one item's run in this process.

import { readFileSync, statSync } from "node:fs";
import { describeItem } from "../../display/index.ts";
import {
  type Agent,
  type ItemOutcome,
  itemIdOf,
  type Json,
  MAX_MESSAGE_BYTES,
  mapOf,
  misuse,
  type NewEvent,
  type RunSpec,
  runOf,
} from "../../protocol/index.ts";
import { firstFew, formatCount, oneLine, weightOf } from "../../text/index.ts";
import { attempt, messageOf } from "../../util/index.ts";
import { limitsIn, limitsLeftOf, type SessionServices } from "../fleet/index.ts";
import { messageTo, noteTo, type StoredItem } from "../journal/index.ts";
import { roomOf, tokensIn } from "../loop/index.ts";
import { covers, namesProtected, scopesOf } from "../policy/index.ts";
import { fillCommand } from "./command-template.ts";
import { utf8TextOf } from "./lines.ts";
import { fieldOf, fill, fillPath, keyOf, textOf, type Values } from "./template.ts";

/** An item that no request could carry fails here, at no cost and without affecting the others. */
export function startEvents(services: SessionServices, map: Agent, { index, value, outcome }: StoredItem): NewEvent[] {
  const agent = itemIdOf(map.id, index);
  const place = { agent, mapSeq: mapOf(map).seq, index };
  const earlier = outcome && { status: outcome.status, usage: outcome.usage };
  const kept = services.ledger.state.agents[agent];
  const start: NewEvent = { type: "item_started", ...place, earlier, goesOn: kept && true };
  if (kept) return [start, ...goOnEvents(services, map, kept, "The user wants this tried again, so")];
  try {
    const values = valuesOf(services, map, value);
    const text = fill(mapOf(map).spec.task, values);
    checkSize(services, map, text);
    const spec = { ...specFor(services, map, value), ...boundsOf(services, map, values) };
    const leftovers = outcome?.files.length ? [noteTo(agent, describeLeftovers(outcome))] : [];
    return [start, { type: "run_started", agent, spec }, messageTo(agent, { kind: "task", text }), ...leftovers];
  } catch (error) {
    const ending = { status: "failed", reason: messageOf(error), result: null } as const;
    const usage = earlier?.usage ?? { inputTokens: 0, outputTokens: 0, costUsd: null };
    return [
      start,
      { type: "run_started", agent, spec: specFor(services, map, value) },
      { type: "run_ended", agent, ...ending },
      { type: "item_ended", ...place, outcome: { ...ending, files: outcome?.files ?? [], usage }, isUnfit: true },
    ];
  }
}

/** A fresh try would otherwise take half-done files for the originals. */
const describeLeftovers = ({ reason, files }: ItemOutcome): string =>
  `An earlier try at this task did not complete (${oneLine(reason ?? "", 400)}), and left its changes in ${oneLine(firstFew(files, 20), 2000)}.`;

/** For one that is still in the state. After a budget, an outage or a stop it has only what was left of its limits. */
export function goOnEvents(services: SessionServices, map: Agent, item: Agent, why: string): NewEvent[] {
  const { description, paths, approved, check, isolated, isMerged } = runOf(item);
  const spec: RunSpec = {
    ...specFor(services, map, description),
    ...{ paths, approved, check, isolated: isolated && !isMerged },
    ...(mapOf(map).cutShortIds.includes(item.id) && limitsLeftOf(runOf(item))),
  };
  const hasBegun = item.runs.some((run) => run.steps > 0);
  return [
    { type: "run_started", agent: item.id, spec },
    ...(hasBegun ? [noteTo(item.id, `${why} you go on with your task from where you stopped.`)] : []),
  ];
}

export function endEvent({ ledger }: SessionServices, map: Agent, item: Agent, index: number): NewEvent {
  const { seq, spec } = mapOf(map);
  const { status, reason, result, files, uncertainFiles, worker } = runOf(item);
  const earlier = ledger.queries.items.get(seq, index).outcome?.files ?? [];
  const outcome = {
    status: status as ItemOutcome["status"],
    reason,
    result,
    // What stays in a worktree has changed nothing of the user's.
    files: [...new Set([...earlier, ...(spec.isolated && item.worktree ? [] : files)])],
    uncertainFiles,
    worker,
    usage: item.usage,
  };
  return { type: "item_ended", agent: item.id, mapSeq: seq, index, outcome };
}

function specFor(services: SessionServices, map: Agent, value: Json): RunSpec {
  const { model, maxSteps, maxPages, remote } = runOf(map);
  const { maxTokens, outputSchema, isolated } = mapOf(map).spec;
  return {
    parent: map.id,
    by: "map",
    description: describeItem(value),
    model,
    // The map's window is their limit, and not `maxBackground`.
    background: false,
    maxSteps,
    maxPages,
    maxTokens,
    timeoutMs: limitsIn(services).timeoutMs,
    outputSchema,
    isolated,
    remote,
  };
}

function boundsOf(
  services: SessionServices,
  map: Agent,
  values: Values,
): Pick<RunSpec, "paths" | "approved" | "check"> {
  const { spec } = mapOf(map);
  const resolver = services.workspaces.pathsOf(map.id);
  const entries = spec.paths?.map((template) => resolver.scopeEntry(fillPath(template, values)).entry) ?? [];
  for (const scope of scopesOf(services.ledger.state, map.id)) {
    const stray = entries.find((entry) => !covers(scope, entry));
    if (stray) throw misuse(`${stray} is outside the paths of the agent that started the map (${scope.join(", ")})`);
  }
  // Only a path that the user has seen opens a protected folder.
  const isApproved = (entry: string) =>
    spec.approvedPaths?.includes(entry) || (covers(spec.approvedPaths ?? [], entry) && !namesProtected(entry));
  // A file's name must not pass for an option.
  const words: Values = (name) => {
    const value = values(name);
    return value.startsWith("-") && resolver.kindOf(resolver.resolve(value)) ? `./${value}` : value;
  };
  return {
    paths: entries.length > 0 ? [...new Set(entries)] : undefined,
    approved: (entries.length > 0 && entries.every(isApproved)) || undefined,
    check: spec.check && { ...spec.check, command: fillCommand(spec.check.command, words) },
  };
}

function valuesOf(services: SessionServices, map: Agent, item: Json): Values {
  return (name) => {
    const field = fieldOf(item, name);
    if (field !== undefined) return textOf(field);
    if (keyOf(name) === "item") return textOf(item);
    if (mapOf(map).spec.isOfFiles) return contentOf(services, map, textOf(item));
    throw misuse(`it has no ${name}`);
  };
}

function contentOf({ workspaces }: SessionServices, map: Agent, name: string): string {
  const { real, written } = workspaces.pathsOf(map.id).resolve(name);
  // The list had no links, and one that an earlier item has made could lead to a denied file.
  if (real !== written) throw misuse(`${name} has become a symbolic link`);
  const instead = "Without {{content}}, an agent with tools can look at it";
  const stats = attempt(() => statSync(real));
  if (!stats?.isFile()) throw misuse(`${name} is gone`);
  if (stats.size > MAX_MESSAGE_BYTES) throw misuse(`${name} is larger than 2 MB. ${instead}`);
  const text = attempt(() => utf8TextOf(readFileSync(real)));
  if (text === undefined) throw misuse(`${name} cannot be read as UTF-8 text. ${instead}`);
  return text;
}

function checkSize({ agents }: SessionServices, map: Agent, task: string): void {
  const config = agents.configFor(map);
  if (!task.trim()) throw misuse("its task is empty");
  if (weightOf(task) <= roomOf(config) && task.length <= MAX_MESSAGE_BYTES) return;
  const { name, contextWindow } = config.model;
  throw misuse(
    `it is too large: its request needs about ${formatCount(tokensIn(weightOf(task) + config.weight))} tokens, and the context window of ${name} holds ${formatCount(contextWindow)}. Split the item, or retry it with a larger model`,
  );
}
