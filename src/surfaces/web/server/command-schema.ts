import * as z from "zod";
import { type Command, RESEARCH_DEPTHS } from "../../../protocol/index.ts";

const text = z.string();
const count = z.int().positive();

const delegation = z.strictObject({
  task: text,
  description: text.optional(),
  context: text.optional(),
  agent: text.optional(),
  name: text.optional(),
  model: text.optional(),
  resume: text.optional(),
  paths: z.array(text).optional(),
  maxSteps: count.optional(),
  maxTokens: count.optional(),
  depth: z.enum(RESEARCH_DEPTHS).optional(),
});

const command = <Type extends Command["type"], Shape extends z.ZodRawShape>(type: Type, shape: Shape) =>
  z.strictObject({ type: z.literal(type), ...shape });

export const commandSchema: z.ZodType<Command> = z.discriminatedUnion("type", [
  command("input", { text }),
  command("message", { text, key: text.max(200).optional() }),
  command("continue", { retry: z.boolean() }),
  command("interrupt", {}),
  command("delegate", { delegation }),
  command("steer", { agent: text, text, key: text.max(200).optional() }),
  command("answer", { question: text, text }),
  command("settle", { job: text.optional() }),
  command("output", { job: text }),
  command("files", {}),
  command("computer", { folder: text.nullable() }),
]);
