// Chat Completions over loopback, for the benchmark's servers.
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";

let replies = 0;

/** Sends the parent process its URL. `answer` resolves with a reply, whose deltas may be an async iterable. */
export function serve(answer) {
  async function handle(request, response) {
    const receivedAt = Date.now();
    if (request.url !== "/v1/chat/completions") throw new Error(`Nothing is served at ${request.url}`);
    const raw = await buffer(request);
    const reply = await answer({ body: JSON.parse(raw), bytes: raw.length, receivedAt });
    if (reply.retryAfterSeconds) {
      const headers = { "content-type": "application/json", "retry-after": reply.retryAfterSeconds };
      return response
        .writeHead(429, headers)
        .end('{"error":{"message":"Rate limit reached","code":"rate_limit_exceeded"}}');
    }
    await stream(response, reply, Math.ceil(raw.length / 4));
  }

  const server = createServer((request, response) => {
    handle(request, response).catch(({ message }) => {
      response.writeHead(400, { "content-type": "application/json" }).end(JSON.stringify({ error: { message } }));
    });
  });
  // A slow contender must not lose its idle connections, and pay for a retry as well.
  server.keepAliveTimeout = 0;
  server.listen(0, "127.0.0.1", () => process.send(`http://127.0.0.1:${server.address().port}/v1`));
  process.on("disconnect", () => process.exit());
}

async function stream(response, { deltas, finishReason }, promptTokens) {
  const envelope = { id: `chatcmpl-${++replies}`, object: "chat.completion.chunk", created: 0, model: "bench" };
  const send = (fields) => response.write(`data: ${JSON.stringify({ ...envelope, ...fields })}\n\n`);
  const sendDelta = (delta, reason = null) => send({ choices: [{ index: 0, delta, finish_reason: reason }] });

  response.writeHead(200, { "content-type": "text/event-stream" });
  sendDelta({ role: "assistant" });
  let tokens = 0;
  for await (const delta of deltas) {
    if (response.destroyed) return;
    sendDelta(delta);
    tokens++;
  }
  sendDelta({}, finishReason);
  send({
    choices: [],
    usage: { prompt_tokens: promptTokens, completion_tokens: tokens, total_tokens: promptTokens + tokens },
  });
  response.end("data: [DONE]\n\n");
}
