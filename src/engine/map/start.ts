// Starts a map. Whatever can be known to be wrong is refused here, before anything is stored or spent.

import { randomUUID } from "node:crypto";
import { mkdirSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import {
  type Agent,
  type Json,
  type MapRequest,
  type MapSpec,
  mapIdOf,
  misuse,
  type NewEvent,
  nextMapRef,
  type RunSpec,
  refusal,
  rootOf,
} from "../../protocol/index.ts";
import { counted, firstFew, oneLine, weightOf } from "../../text/index.ts";
import { attempt } from "../../util/index.ts";
import { assign } from "../agents/index.ts";
import { compileSchema, conditionsOf, type Fleet, limitsIn, type SessionServices } from "../fleet/index.ts";
import { type AgentConfig, roomOf, tokensIn } from "../loop/index.ts";
import { refusedByGuard } from "../policy/index.ts";
import { checkWorkspace } from "../workspace/index.ts";
import { fillCommand } from "./command-template.ts";
import { claimOutput } from "./output.ts";
import type { Items } from "./sources.ts";
import { checkNames, fieldOf, headOf, keyOf, namesIn, textOf } from "./template.ts";

/** So many items of a long map run before the user is asked about the rest. */
const TRIAL_ITEMS = 3;

export interface MapOrigin extends Pick<RunSpec, "by" | "call" | "approved"> {
  /** A model has asked for it, so its length is limited, and its rows always go to a file. */
  isFromModel: boolean;
  /** The user typed its check, and no sandbox could run it unasked. */
  isCheckApproved?: boolean;
  mayRead(name: string): boolean;
  signal: AbortSignal;
}

/** The folder that a path's template keeps every item within. */
export const fixedFolderOf = (template: string): string =>
  namesIn(template).length > 0 ? headOf(template).replace(/[^/]*$/, "") || "." : template;

export async function startMap(fleet: Fleet, parent: Agent, request: MapRequest, origin: MapOrigin): Promise<Agent> {
  const { services } = fleet;
  const { ledger, workspaces, agents } = services;
  const { state } = ledger;
  const { paths, check, outputSchema, isolation, maxTokens, first } = request;
  const { by, call, approved, isFromModel, mayRead, signal } = origin;
  if ([request.items, request.itemsFile, request.glob].filter((source) => source !== undefined).length !== 1)
    throw misuse("A map takes its items from exactly one place: a list, a file, or a glob.");
  checkWorkspace(rootOf(state, parent.id));
  if (outputSchema) await compileSchema(outputSchema);
  const resolver = workspaces.pathsOf(parent.id);
  const names = [request.task, check ?? "", ...(paths ?? [])].flatMap(namesIn);
  const { readItems } = await import("./sources.ts");
  const { items, ...shape } = await readItems(request, { paths: resolver, mayRead, signal }, names);
  signal.throwIfAborted();
  checkNames(names, [...shape.columns, "item", ...(shape.isOfFiles ? ["content"] : [])]);
  if (check) fillCommand(check, String);

  // Every agent would otherwise get the same brief.
  const task = namesIn(request.task).length > 0 ? request.task : `${request.task}\n\nThe item: {{item}}`;
  const { kind, depth, tools, definition, ...assigned } = assign(agents, parent, { ...request, task });
  const guard = by === "agent" && refusedByGuard(state, kind, limitsIn(services));
  if (guard) throw refusal(guard);
  const approval = { approved: approved || origin.isCheckApproved };
  const conditions = conditionsOf(services, parent, { task, check, isolation }, approval);
  const [id, ref] = [mapIdOf(randomUUID()), nextMapRef(state)];
  const profile = { definition: definition ?? agents.setup.kinds.get(kind), depth, tools, isItem: true };
  const config = agents.configOn(profile, agents.setup.models.inUse(assigned.model));
  const { estimate, tooLarge } = measure(config, task, { items, ...shape }, resolver.root);
  const allowance = isFromModel ? limitsIn(services).maxPerTurn - state.turn.runs : Infinity;
  const spec: MapSpec = {
    task,
    total: items.length,
    fixedLength: headOf(task).length,
    ...shape,
    paths,
    check: conditions.check,
    outputSchema,
    isolated: conditions.isolated,
    maxTokens,
    approvedPaths: approved ? paths?.map((path) => resolver.scopeEntry(fixedFolderOf(path)).entry) : undefined,
    estimate,
    needsConsent: items.length > allowance || undefined,
  };
  const misfits =
    tooLarge.length > 0 &&
    `${counted(tooLarge.length, "item")} seem${tooLarge.length === 1 ? "s" : ""} too large for the context window of ${assigned.model}, and will fail unsent: ${firstFew(
      tooLarge.map((index) => `${ref}.${index}`),
      5,
    )}.`;
  const warning = [assigned.warning, misfits].filter(Boolean).join(" ") || undefined;
  const run = { parent: parent.id, by, call, background: true, description: oneLine(task, 60), ...assigned, warning };
  const output = outputOf(services, parent, request.output, isFromModel ? ref : undefined);
  const limit = Math.min(
    items.length,
    first ?? Infinity,
    spec.needsConsent ? Math.min(TRIAL_ITEMS, allowance) : Infinity,
  );
  const events: NewEvent[] = [
    { type: "agent_created", agent: id, ref, kind, depth, tools },
    ...(definition ? [{ type: "agent_defined" as const, agent: id, definition }] : []),
    { type: "map_created", agent: id, spec },
    { type: "run_started", agent: id, spec: run },
    { type: "map_changed", agent: id, limit, concurrency: limitsIn(services).maxConcurrent, output },
  ];
  return fleet.enqueue({ id, events, items });
}

function outputOf({ ledger, workspaces }: SessionServices, parent: Agent, given?: string, defaultName?: string) {
  if (given !== undefined) return claimOutput(workspaces.pathsOf(parent.id).resolve(given));
  if (!defaultName) return undefined;
  mkdirSync(ledger.outputFolder, { recursive: true });
  return { path: join(ledger.outputFolder, `${defaultName}.jsonl`), hashes: [] };
}

/** Goes by sizes, and reads no file. */
function measure(config: AgentConfig, task: string, { items, isOfFiles }: Items, root: string) {
  const names = namesIn(task);
  function weightIn(item: Json, name: string): number {
    const isContent = isOfFiles && keyOf(name) === "content";
    if (isContent) return attempt(() => statSync(resolve(root, textOf(item))).size) ?? 0;
    return weightOf(textOf(fieldOf(item, name) ?? (keyOf(name) === "item" ? item : "")));
  }
  const [fixed, room] = [weightOf(task), roomOf(config)];
  const tooLarge: number[] = [];
  let sum = 0;
  for (const [index, item] of items.entries()) {
    const weight = names.reduce((total, name) => total + weightIn(item, name), fixed);
    if (weight > room) tooLarge.push(index);
    else sum += weight + config.weight;
  }
  const inputTokens = tokensIn(sum);
  const tokens = { input: Math.round(inputTokens / items.length), output: 0, cacheRead: 0, cacheWrite: 0 };
  const each = config.model.costOf?.(tokens);
  return {
    estimate: { inputTokens, outputTokens: 0, costUsd: each === undefined ? null : each * items.length },
    tooLarge,
  };
}
