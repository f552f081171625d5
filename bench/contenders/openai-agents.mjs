// The OpenAI Agents SDK, with a sub-agent as a tool.
import { Agent, run } from "@openai/agents";
import { z } from "zod";
import { subAgent } from "./openai-sub-agent.mjs";

const prompt = process.argv[3];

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
