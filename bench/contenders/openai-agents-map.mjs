// The OpenAI Agents SDK over a list. It streams, as the others do.
import { run } from "@openai/agents";
import { mapRows } from "./map-rows.mjs";
import { subAgent } from "./openai-sub-agent.mjs";

await mapRows(async (task) => {
  const result = await run(subAgent, task, { stream: true });
  for await (const _ of result);
  await result.completed;
  return result.finalOutput;
});
