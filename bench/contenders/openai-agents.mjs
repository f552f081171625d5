// The OpenAI Agents SDK, with a sub-agent as a tool.
import { readFile } from "node:fs/promises";
import { Agent, OpenAIProvider, run, setDefaultModelProvider, setTracingDisabled, tool } from "@openai/agents";
import { z } from "zod";

const [baseURL, prompt] = process.argv.slice(2);

setTracingDisabled(true);
setDefaultModelProvider(new OpenAIProvider({ baseURL, apiKey: "unused", useResponses: false }));

const readFileTool = tool({
  name: "read_file",
  description: "Read a text file.",
  parameters: z.object({ path: z.string() }),
  execute: ({ path }) => readFile(path, "utf8"),
});

const subAgent = new Agent({ name: "sub-agent", model: "bench", instructions: "Do the task.", tools: [readFileTool] });

const delegateTool = subAgent.asTool({
  toolName: "delegate_task",
  toolDescription: "Hand a task to a sub-agent.",
  parameters: z.object({ task: z.string(), description: z.string(), background: z.boolean() }),
  inputBuilder: ({ params }) => params.task,
  // The SDK streams a sub-agent only while something listens.
  onStream: () => {},
});

const mainAgent = new Agent({ name: "main", model: "bench", instructions: "Delegate.", tools: [delegateTool] });

const result = await run(mainAgent, prompt, { stream: true });
for await (const text of result.toTextStream()) process.stdout.write(text);
await result.completed;
