// A tool and an agent of your own, tested with a scripted model: no key, no network.
import assert from "node:assert/strict";
import { defineTool, openSession, scriptedModel } from "flotilla-agents";
import * as z from "zod";

const stock = defineTool({
  name: "stock_level",
  description: "How many of an item are in stock.",
  input: z.object({ item: z.string() }),
  readOnly: true,
  run: ({ item }) => ({ item, count: 7 }),
});

const clerk = {
  name: "clerk",
  description: "Answers questions about stock.",
  prompt: "You look up stock levels. Never guess one.",
  tools: ["stock_level"],
};

const model = scriptedModel([{ calls: [{ tool: "stock_level", input: { item: "rope" } }] }, "There are 7."]);
const session = await openSession({ model, tools: [stock], agents: [clerk] });

const agent = await session.delegate({ agent: "clerk", task: "How much rope is left?" });
const { status, result } = await agent.result;
await session.close();

assert.equal(status, "completed");
assert.equal(model.requests[1]?.news, '{"item":"rope","count":7}');
console.log(result);
