// Checks a delegation or a map that comes from a program, as a tool's schema checks one from a model.

import * as z from "zod";
import { type Delegation, type Json, type MapRequest, misuse, RESEARCH_DEPTHS } from "../../protocol/index.ts";
import { commandText, path } from "./arguments.ts";

const text = () => z.string().optional();
const count = () => z.int().min(1).optional();

const forEachAgent = () => ({
  task: z.string().regex(/\S/, "must not be empty"),
  agent: text(),
  model: text(),
  paths: z.array(path).optional(),
  maxSteps: count(),
  maxTokens: count(),
  isolation: z.literal("worktree").optional(),
  remote: z.boolean().optional(),
  check: commandText.optional(),
  outputSchema: z.record(z.string(), z.unknown()).optional(),
});

function parse<Value>(what: string, schema: z.ZodType<Value>, given: unknown): Value {
  const { data, error } = schema.safeParse(given);
  if (!error) return data;
  throw misuse(
    `The ${what} is not valid. ${error.issues.map((issue) => [...issue.path, issue.message].join(": ")).join("; ")}.`,
  );
}

export function checkDelegation(given: Delegation): Delegation {
  const schema = z.strictObject({
    ...forEachAgent(),
    description: text(),
    context: text(),
    name: text(),
    resume: text(),
    depth: z.enum(RESEARCH_DEPTHS).optional(),
    after: z.array(z.string()).optional(),
  });
  return parse("delegation", schema, given);
}

export function checkMapRequest(given: MapRequest): MapRequest {
  const schema = z.strictObject({
    ...forEachAgent(),
    items: z
      .unknown()
      .refine((items) => Array.isArray(items) && !items.includes(undefined), "must be a list of JSON values")
      .optional(),
    itemsFile: path.optional(),
    glob: path.optional(),
    output: path.optional(),
    first: count(),
  });
  const request = parse("map", schema, given);
  return { ...request, items: request.items as Json[] | undefined };
}
