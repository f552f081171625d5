// The OpenAI Agents SDK on the server, and an agent of it that reads files.
import { readFile } from "node:fs/promises";
import { Agent, OpenAIProvider, setDefaultModelProvider, setTracingDisabled, tool } from "@openai/agents";
import { z } from "zod";

const [baseURL] = process.argv.slice(2);

setTracingDisabled(true);
setDefaultModelProvider(new OpenAIProvider({ baseURL, apiKey: "unused", useResponses: false }));

const readFileTool = tool({
  name: "read_file",
  description: "Read a text file.",
  parameters: z.object({ path: z.string() }),
  execute: ({ path }) => readFile(path, "utf8"),
});

export const subAgent = new Agent({
  name: "sub-agent",
  model: "bench",
  instructions: "Do the task.",
  tools: [readFileTool],
});
