import * as z from "zod";
import type { Command } from "../../../protocol/index.ts";

const text = z.string();

const command = <Type extends Command["type"], Shape extends z.ZodRawShape>(type: Type, shape: Shape) =>
  z.strictObject({ type: z.literal(type), ...shape });

export const commandSchema: z.ZodType<Command> = z.discriminatedUnion("type", [
  command("input", { text }),
  command("message", { text, key: text.max(200).optional() }),
  command("continue", { retry: z.boolean() }),
  command("interrupt", {}),
  command("steer", { agent: text, text, key: text.max(200).optional() }),
  command("answer", { question: text, text }),
  command("settle", { job: text.optional() }),
  command("output", { job: text }),
  command("files", {}),
  command("computer", { folder: text.nullable() }),
]);
