// Starts a map. Whatever can be known to be wrong is refused here, before anything is stored or spent.

import { randomUUID } from "node:crypto";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import {
  type Agent,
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
import { oneLine } from "../../text/index.ts";
import { assign } from "../agents/index.ts";
import {
  checkRemote,
  compileSchema,
  conditionsOf,
  type Fleet,
  limitsIn,
  type SessionServices,
} from "../fleet/index.ts";
import { refusedByGuard } from "../policy/index.ts";
import { checkWorkspace } from "../workspace/index.ts";
import { fillCommand } from "./command-template.ts";
import { estimateOf } from "./estimate.ts";
import { claimOutput } from "./output.ts";
import { checkNames, fixedPrefixOf, namesIn } from "./template.ts";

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
  namesIn(template).length > 0 ? fixedPrefixOf(template).replace(/[^/]*$/, "") || "." : template;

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
  await checkRemote(services, parent, request);
  const resolver = workspaces.pathsOf(parent.id);
  const names = [request.task, check ?? "", ...(paths ?? [])].flatMap(namesIn);
  const { readItems } = await import("./sources.ts");
  const { items, warning: onReading, ...shape } = await readItems(request, { paths: resolver, mayRead, signal }, names);
  signal.throwIfAborted();
  checkNames(names, [...shape.columns, "item", ...(shape.isOfFiles ? ["content"] : [])]);
  if (check) fillCommand(check, String);

  // Every agent would otherwise get the same brief.
  const task = namesIn(request.task).length > 0 ? request.task : `${request.task}\n\nThe item: {{item}}`;
  const { kind, depth, tools, definition, ...assigned } = assign(agents, parent, { ...request, task });
  const guard = by === "agent" && refusedByGuard(state, kind, limitsIn(services));
  if (guard) throw refusal(guard);
  const approval = { approved: approved || origin.isCheckApproved };
  const terms = { task, check, isolation, agent: request.agent, remote: request.remote };
  const conditions = conditionsOf(services, parent, terms, approval);
  const [id, ref] = [mapIdOf(randomUUID()), nextMapRef(state)];
  const profile = { definition: definition ?? agents.setup.kinds.get(kind), depth, tools, isItem: true };
  const config = agents.configOn(profile, agents.setup.models.inUse(assigned.model));
  const { estimate, warnings } = estimateOf(config, { ref, task, root: resolver.root, outputSchema, items, ...shape });
  const allowance = isFromModel ? limitsIn(services).maxPerTurn - state.turn.runs : Infinity;
  const spec: MapSpec = {
    task,
    total: items.length,
    fixedLength: fixedPrefixOf(task).length,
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
  const warning = [assigned.warning, onReading, ...warnings].filter(Boolean).join(" ") || undefined;
  const run = {
    parent: parent.id,
    by,
    call,
    background: true,
    description: oneLine(request.task, 60),
    ...assigned,
    warning,
  };
  const output = outputOf(services, parent, request.output, isFromModel ? ref : undefined);
  const isTrial = spec.needsConsent;
  const limit = Math.min(items.length, first ?? Infinity, isTrial ? Math.min(TRIAL_ITEMS, allowance) : Infinity);
  const events: NewEvent[] = [
    { type: "agent_created", agent: id, ref, kind, depth, tools },
    ...(definition ? [{ type: "agent_defined" as const, agent: id, definition }] : []),
    { type: "map_created", agent: id, spec },
    { type: "run_started", agent: id, spec: { ...run, remote: conditions.remote } },
    { type: "map_changed", agent: id, limit, isTrial, concurrency: limitsIn(services).maxConcurrent, output },
  ];
  return fleet.enqueue({ id, events, items });
}

function outputOf({ ledger, workspaces }: SessionServices, parent: Agent, given?: string, defaultName?: string) {
  if (given !== undefined) return claimOutput(workspaces.pathsOf(parent.id).resolve(given));
  if (!defaultName) return undefined;
  mkdirSync(ledger.outputFolder, { recursive: true });
  return { path: join(ledger.outputFolder, `${defaultName}.jsonl`), hashes: [] };
}
