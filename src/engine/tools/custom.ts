// A tool that a program brings.
import { misuse } from "../../protocol/index.ts";
import { unlessAborted } from "../../util/index.ts";
import { defineTool, type InputSchema, type Tool } from "../loop/index.ts";

export interface CustomTool<Input = unknown> {
  /** Letters, digits, `_` and `-`. */
  name: string;
  description: string;
  /** A schema of an object, from zod 4 or any other library that follows Standard Schema and Standard JSON Schema. */
  input: InputSchema<Input>;
  /** It changes nothing, so it may run in plan mode, and again after a crash. */
  readOnly?: boolean;
  /** What it returns goes to the model, as JSON unless it is a string. So does the message of what it throws. */
  run(input: Input, context: { agent: { ref: string; id: string }; signal: AbortSignal }): unknown;
}

export function adoptTool(custom: CustomTool): Tool {
  const { name, description, input, readOnly = false } = custom;
  if (!/^[a-zA-Z][\w-]{0,63}$/.test(name ?? ""))
    throw misuse(`"${name}" cannot name a tool. Use up to 64 letters, digits, _ and -.`);
  if (!input?.["~standard"]?.jsonSchema)
    throw misuse(`The input of the tool ${name} must be a schema, such as z.object({}) from zod 4.`);
  const tool = defineTool({
    name,
    description,
    input,
    plan: (value, { agent: { ref, id }, signal }) => ({
      label: "",
      effects: { opaque: readOnly ? "reads" : "writes", repeatable: readOnly },
      async run() {
        // A tool that ignores the signal must not keep its agent from stopping.
        const output = await unlessAborted(Promise.resolve(custom.run(value, { agent: { ref, id }, signal })), signal);
        return { text: typeof output === "string" ? output : (JSON.stringify(output) ?? "") };
      },
    }),
  });
  if (tool.spec().inputSchema.type !== "object")
    throw misuse(`The input of the tool ${name} must be the schema of an object.`);
  return tool;
}
