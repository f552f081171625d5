// The contract between the loop and a tool.
import type { StandardJSONSchemaV1, StandardSchemaV1 } from "@standard-schema/spec";
import type { Agent, CallEnd, FileChange, FileRead, FleetState, JsonSchema, NewEvent } from "../../protocol/index.ts";
import type { ResolvedPath } from "../../util/index.ts";
import type { ToolSpec } from "../models/index.ts";
import type { Effects, SandboxPolicy } from "../policy/index.ts";
import { readArguments } from "./arguments.ts";
import type { RunContext } from "./run-context.ts";

export interface ToolResult extends Omit<CallEnd, "call" | "tool" | "ok" | "fingerprint"> {
  /** True unless it says otherwise. */
  ok?: boolean;
  /** The tool has kept to its room, and says itself where the rest is. */
  fitted?: boolean;
  /** What tells this result from another, where the text holds things that differ every time. */
  fingerprintText?: string;
}

export interface CallSite {
  call: string;
  tool: string;
}

export interface ToolContext {
  run: RunContext;
  /** The id of this call. */
  call: string;
  agent: Agent;
  state: FleetState;
  signal: AbortSignal;
  /** How much text the result may hold, by `weightOf`. */
  room: number;
  /** The call had begun before a crash or a pause. */
  resumed: boolean;
  /** What the model has seen of a file. With `orFetched`, what this step is about to show it counts too. */
  seen(path: string, orFetched?: boolean): FileRead | undefined;
  /** For the files and hosts that a call comes upon as it runs, when it is too late to ask. */
  mayRead(path: ResolvedPath): boolean;
  mayReach(host: string): boolean;
  /** Tells the user something that the model need not hear. */
  warn(text: string): void;
  /** Journals changes that are about to be made. Throws if a claim has come in the way. */
  record(changes: FileChange[]): void;
  stream(output: string): void;
  /** Ends the call at once, in one commit with the events, so that they cannot happen twice. */
  conclude(result: ToolResult, events?: readonly NewEvent[]): ToolResult;
}

/** A call with valid arguments, before it runs. */
export interface Action {
  /** Follows the tool's name on screen. */
  label: string;
  effects: Effects;
  /** Its arguments, as the tool has read them. */
  input?: unknown;
  /** A command that the runtime is to run later for this call. What that would ask is asked now. */
  check?: string;
  /** Commands that it runs by the way, as a skill does. */
  commands?: string[];
  /** Awaited before anything is asked. */
  ready?(): Promise<void>;
  /** What the user is asked to approve. It throws if the call is bound to fail. */
  preview?(): string;
  /** After a crash: the result if the journaled changes were made, undefined if they were not. */
  recover?(changes: readonly FileChange[]): ToolResult | undefined;
  /** With a sandbox policy, its command is allowed only in the sandbox. */
  run(approved: boolean, sandboxPolicy?: SandboxPolicy): ToolResult | Promise<ToolResult>;
}

/** How a call may run. */
export interface Authorization {
  /** The user was asked. */
  approved: boolean;
  sandboxPolicy?: SandboxPolicy;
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
      const value = await readArguments(json, input, tool.spec());
      return () => Object.assign(plan(value, context), { input: value });
    },
  };
  return tool;
}

/** Drops what costs tokens in every request and tells the model nothing. */
function slim({ $schema: _, ...schema }: Record<string, unknown>): Record<string, unknown> {
  const isNoise = (key: string, value: unknown) =>
    (key === "additionalProperties" && value === false) ||
    (typeof value === "number" && Math.abs(value) === Number.MAX_SAFE_INTEGER);
  return JSON.parse(JSON.stringify(schema, (key, value) => (isNoise(key, value) ? undefined : value)));
}
