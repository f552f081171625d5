// Checks a delegation that comes from a program, as a tool's schema checks one from a model.

import * as z from "zod";
import { type Delegation, misuse, RESEARCH_DEPTHS } from "../../protocol/index.ts";
import { commandText, path } from "./arguments.ts";

export function checkDelegation(given: Delegation): Delegation {
  const [text, count] = [z.string().optional(), z.int().min(1).optional()];
  const { data, error } = z
    .strictObject({
      task: z.string().regex(/\S/, "must not be empty"),
      description: text,
      context: text,
      agent: text,
      name: text,
      model: text,
      resume: text,
      paths: z.array(path).optional(),
      maxSteps: count,
      maxTokens: count,
      depth: z.enum(RESEARCH_DEPTHS).optional(),
      after: z.array(z.string()).optional(),
      isolation: z.literal("worktree").optional(),
      check: commandText.optional(),
      outputSchema: z.record(z.string(), z.unknown()).optional(),
    })
    .safeParse(given);
  if (error)
    throw misuse(
      `The delegation is not valid. ${error.issues.map((issue) => [...issue.path, issue.message].join(": ")).join("; ")}.`,
    );
  return data;
}
