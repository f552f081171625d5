// A scripted chat-completions server for one run. It sends its parent its URL, and its audit when asked.
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { LATENCY_MS } from "../workload.mjs";
import { audit } from "./audit.mjs";
import { identify, replyTo } from "./script.mjs";

const agentCount = Number(process.argv[2]);
const requests = [];

async function answer(request, response) {
  const receivedAt = Date.now();
  if (request.url !== "/v1/chat/completions") throw new Error(`Nothing is served at ${request.url}`);
  const raw = await buffer(request);
  const body = JSON.parse(raw);
  const asker = identify(body.messages);
  requests.push({ ...asker, body, bytes: raw.length, receivedAt });
  const id = `chatcmpl-${requests.length}`;
  if (asker.agent === undefined) throw new Error("This request is not part of the workload");

  await sleep(LATENCY_MS);
  stream(response, replyTo(asker, agentCount), { id, promptTokens: Math.ceil(raw.length / 4) });
}

function stream(response, { deltas, finishReason }, { id, promptTokens }) {
  const envelope = { id, object: "chat.completion.chunk", created: 0, model: "bench" };
  const send = (fields) => response.write(`data: ${JSON.stringify({ ...envelope, ...fields })}\n\n`);
  const sendDelta = (delta, reason = null) => send({ choices: [{ index: 0, delta, finish_reason: reason }] });

  response.writeHead(200, { "content-type": "text/event-stream" });
  sendDelta({ role: "assistant" });
  for (const delta of deltas) sendDelta(delta);
  sendDelta({}, finishReason);
  send({
    choices: [],
    usage: {
      prompt_tokens: promptTokens,
      completion_tokens: deltas.length,
      total_tokens: promptTokens + deltas.length,
    },
  });
  response.end("data: [DONE]\n\n");
}

const server = createServer((request, response) => {
  answer(request, response).catch(({ message }) => {
    response.writeHead(400, { "content-type": "application/json" }).end(JSON.stringify({ error: { message } }));
  });
});
// A slow contender must not lose its idle connections, and pay for a retry as well.
server.keepAliveTimeout = 0;
server.listen(0, "127.0.0.1", () => process.send(`http://127.0.0.1:${server.address().port}/v1`));

// The audit waits for the end of the run, so that it takes no CPU from the contender.
process.on("message", () => process.send(audit(requests, agentCount)));
process.on("disconnect", () => process.exit());
