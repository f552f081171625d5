// Any AI SDK model will do. With a price, the session can keep a budget in USD.
import { createOpenAI } from "@ai-sdk/openai";
import { openSession } from "flotilla-agents";

const server = createOpenAI({ baseURL: process.env.MODEL_URL, apiKey: process.env.MODEL_KEY });
const session = await openSession({
  model: { model: server.chat("big"), contextWindow: 32_000, price: { input: 3, output: 15 } },
  settings: { budget: { usd: 1 } },
});

const { text, usage } = await session.send("Say hello.");
console.log(`${text} ($${usage.costUsd})`);
await session.close();
