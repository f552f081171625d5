import type { CallToolResult, InputRequiredResult, ToolAnnotations } from "@modelcontextprotocol/server";
import * as z from "zod";
import { REMOTE_DESCRIPTION } from "../../display/index.ts";
import type { Call } from "./waiting.ts";

export type Outcome = CallToolResult | InputRequiredResult;

export interface Tool<Input = unknown> {
  name: string;
  description: string;
  inputSchema: z.ZodType<Input>;
  annotations?: ToolAnnotations;
  /** What it throws reaches the caller as the tool's error. */
  run(input: Input, call: Call): Outcome | Promise<Outcome>;
}

export const defineTool = <Input>(tool: Tool<Input>): Tool => tool;

export const reply = (text: string, isError = false): CallToolResult => ({
  content: [{ type: "text", text }],
  isError,
});

/** Typed as if it were always there, since its value is optional either way. */
export const remoteArgument = (hasWorkers: boolean): { remote: z.ZodOptional<z.ZodBoolean> } =>
  hasWorkers ? { remote: z.boolean().optional().describe(REMOTE_DESCRIPTION) } : Object();

export const words: z.ZodString = z.string().regex(/\S/, "must not be empty");
export const agentId: z.ZodString = words.describe("An agent's ref (a1, or m1 for a map), name or id");
