// The contract between the loop and a tool.
import type { StandardJSONSchemaV1, StandardSchemaV1 } from "@standard-schema/spec";
import {
  type Agent,
  type CallEnd,
  type Confinement,
  type Delegation,
  type Fact,
  type FileChange,
  type FleetState,
  isRecord,
  type JsonSchema,
  jsonIn,
  messageOf,
  oneLine,
  type Place,
  type Run,
  refusal,
  type Sighting,
} from "../../protocol/index.ts";
import type { ToolSpec } from "../models/index.ts";
import type { Effects } from "../policy/index.ts";

export interface ToolResult extends Omit<CallEnd, "call" | "tool" | "ok" | "fingerprint"> {
  /** True unless it says otherwise. */
  ok?: boolean;
  /** The tool has kept to its room, and says itself where the rest is. */
  fitted?: boolean;
  /** What tells this result from another, where the text holds things that differ every time. */
  essence?: string;
}

export interface CallSite {
  call: string;
  tool: string;
}

/** Results as the model reads them, the letters that this takes from its inbox, and the agents that sent those. */
export interface Collected {
  text: string;
  letters: string[];
  senders: string[];
}

/** What an agent can do to the fleet, from within one call. */
export interface FleetDesk {
  /** Starts a run. Called again for the same call, it returns the same one. */
  delegate(delegation: Delegation, options: { background: boolean; approved: boolean }): { agent: Agent; run: Run };
  /** The same, for a background session. Returns the agent that stands in for it. */
  startSession(task: string, pane: boolean): Agent;
  kindOf(delegation: Delegation): string;
  /** The kinds that the system prompt has no room for, or with a query those that match it. */
  findKinds(query?: string): string;
  /** Resolves once the agents and the schema that the delegation names can be looked at. Rejects if the schema is wrong. */
  ready(delegation: Delegation): Promise<void>;
  /** Throws whatever would refuse the delegation. */
  vet(delegation: Delegation): void;
  /** Resolves when the run has ended, or when its parent is needed elsewhere. */
  awaitRun(agent: Agent, run: Run): Promise<void>;
  awaitAgents(agents: readonly Agent[], options: { timeoutMs?: number; resumed: boolean }): Promise<void>;
  /** The undelivered results of these agents, or of one run. */
  collect(agents: readonly Agent[], room: number, run?: Run): Collected;
  /** An agent below this one. */
  find(handle: string): Agent;
  stop(agent: Agent): void;
  /** What it takes to send the message. */
  address(to: string, text: string): { receipt: string; facts: Fact[] };
  /** Returns what is now in force, in words. */
  setConcurrency(max: number): string;
  /** Null if nobody answered. */
  ask(question: string, options: readonly string[]): Promise<string | null>;
}

export interface Services {
  fleet: FleetDesk;
  mayRead(place: Place): boolean;
  /** Whether this call could fetch from the host without anyone being asked. */
  mayReach(host: string): boolean;
  /** Throws if the agent may not write there at this very moment. */
  checkClaims(changes: readonly FileChange[]): void;
}

export interface ToolContext extends Services {
  agent: Agent;
  state: FleetState;
  signal: AbortSignal;
  /** How much text the result may hold, by `weightOf`. */
  room: number;
  /** The call had begun before a crash or a pause. */
  resumed: boolean;
  /** What the model has seen of a file. With `orFetched`, what this step is about to show it counts too. */
  seen(path: string, orFetched?: boolean): Sighting | undefined;
  /** The headings that the agent has written to a document. */
  sectionsOf(path: string): readonly string[];
  /** Tells the user something that is no news to the model. */
  warn(text: string): void;
  /** Journals changes that are about to be made. */
  record(changes: FileChange[]): void;
  stream(output: string): void;
  /** Ends the call at once, in one commit with the facts, so that they cannot happen twice. */
  conclude(result: ToolResult, facts?: readonly Fact[]): ToolResult;
}

/** A call with valid arguments, before it runs. */
export interface Action {
  /** Follows the tool's name on screen. */
  label: string;
  effects: Effects;
  /** A command that the runtime is to run later for this call. What that would ask is asked now. */
  check?: string;
  /** Awaited before anything is asked. */
  ready?(): Promise<void>;
  /** What the user is asked to approve. It throws if the call is bound to fail. */
  preview?(): string;
  /** After a crash: the result if the journaled changes were made, undefined if they were not. */
  recover?(changes: readonly FileChange[]): ToolResult | undefined;
  /** With a confinement, its command is allowed only in the sandbox. */
  run(approved: boolean, confinement?: Confinement): ToolResult | Promise<ToolResult>;
}

/** The terms on which a call may run. */
export interface Clearance {
  /** The user was asked. */
  approved: boolean;
  confinement?: Confinement;
}

export type InputSchema<Input> = StandardSchemaV1<unknown, Input> & StandardJSONSchemaV1<unknown, Input>;

export interface ToolDefinition<Input> extends Pick<Tool, "name" | "runsCommands"> {
  description: string;
  input: InputSchema<Input>;
  /** What the model is shown, where that says more than `input` checks. */
  inputSchema?: JsonSchema;
  plan(input: Input, context: ToolContext): Action;
}

export interface Tool {
  readonly name: string;
  /** It is the shell. */
  readonly runsCommands?: boolean;
  spec(): ToolSpec;
  /** Checks the arguments as the model wrote them. The result can be called again once the files have changed. */
  bind(json: string, context: ToolContext): Promise<() => Action>;
}

export function defineTool<Input>({
  name,
  description,
  input,
  inputSchema,
  plan,
  runsCommands,
}: ToolDefinition<Input>): Tool {
  const standard = input["~standard"];
  let spec: ToolSpec | undefined;
  const tool: Tool = {
    name,
    runsCommands,
    spec() {
      spec ??= {
        name,
        description,
        inputSchema: inputSchema ?? slim(standard.jsonSchema.input({ target: "draft-07" })),
      };
      return spec;
    },
    async bind(json, context) {
      const given = asMeant(parseArguments(json), tool.spec().inputSchema);
      let checked = await standard.validate(given);
      // Models often send null for an argument that they mean to leave out.
      if (checked.issues) checked = await standard.validate(withoutNulls(given));
      if (checked.issues) throw badArguments(tool.spec(), checked.issues);
      const { value } = checked;
      return () => plan(value, context);
    },
  };
  return tool;
}

function parseArguments(json: string): unknown {
  try {
    const given: unknown = JSON.parse(json.trim() || "{}");
    // Some servers encode them twice.
    return typeof given === "string" ? (jsonIn(given) ?? given) : given;
  } catch (error) {
    throw refusal(`The arguments are not valid JSON (${oneLine(messageOf(error))}). You wrote: ${oneLine(json)}`);
  }
}

/** Models fill optional arguments with empty values, and write lists, objects and numbers as JSON text. */
function asMeant(given: unknown, root: JsonSchema): unknown {
  const { properties, required } = root;
  if (!isRecord(given) || !isRecord(properties)) return given;
  const entries = Object.entries(given).flatMap(([key, written]) => {
    const types = typesOf(properties[key], root);
    const value = typeof written === "string" ? typed(written, types) : written;
    const isEmpty =
      value === null
        ? types.length > 0 && !types.includes("null")
        : value === "" || (typeof value === "object" && Object.keys(value).length === 0);
    return isEmpty && ![required].flat().includes(key) ? [] : [[key, value]];
  });
  return Object.fromEntries(entries);
}

/** A schema from an MCP server may refer to itself, so each part is looked at once. */
function typesOf(schema: unknown, root: JsonSchema): unknown[] {
  const parts = new Set([schema].filter(isRecord));
  for (const { anyOf, oneOf, allOf, $ref } of parts) {
    const [, section = "", name = ""] = /^#\/([^/]+)\/([^/]+)$/.exec(String($ref)) ?? [];
    const definitions = root[section];
    const target = isRecord(definitions) ? definitions[name] : undefined;
    for (const part of [anyOf, oneOf, allOf, target].flat().filter(isRecord)) parts.add(part);
  }
  return [...parts].flatMap(({ type }) => type ?? []);
}

function typed(text: string, types: readonly unknown[]): unknown {
  const value = types.includes("string") ? undefined : jsonIn(text);
  const type = Array.isArray(value) ? "array" : typeof value;
  return value !== undefined && (types.includes(type) || (type === "number" && types.includes("integer")))
    ? value
    : text;
}

const withoutNulls = (given: unknown): unknown =>
  typeof given === "object" && !Array.isArray(given)
    ? Object.fromEntries(Object.entries(given ?? {}).filter(([, value]) => value !== null))
    : given;

function badArguments({ name, inputSchema }: ToolSpec, issues: readonly StandardSchemaV1.Issue[]): Error {
  const problems = issues.slice(0, 5).map(({ path = [], message }) => {
    const where = path.map((key) => String(typeof key === "object" ? key.key : key)).join(".");
    return oneLine(where ? `${where}: ${message}` : message);
  });
  const required = [inputSchema.required ?? []].flat();
  const takes = Object.keys(inputSchema.properties ?? {}).map((key) => (required.includes(key) ? key : `${key}?`));
  return refusal(`Bad arguments. ${problems.join("; ")}. Call it as ${name}(${takes.join(", ")}).`);
}

/** Drops what costs tokens in every request and tells the model nothing. */
function slim({ $schema: _, ...schema }: Record<string, unknown>): Record<string, unknown> {
  const isNoise = (key: string, value: unknown) =>
    (key === "additionalProperties" && value === false) ||
    (typeof value === "number" && Math.abs(value) === Number.MAX_SAFE_INTEGER);
  return JSON.parse(JSON.stringify(schema, (key, value) => (isNoise(key, value) ? undefined : value)));
}
