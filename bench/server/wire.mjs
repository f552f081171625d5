// One wire over loopback, for the benchmark's servers.
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { WIRES } from "./wires/index.mjs";

/** Sends the parent process its URL. `answer` resolves with a reply. */
export function serve(answer, wire = WIRES.chat) {
  async function handle(request, response) {
    const receivedAt = Date.now();
    if (!wire.route.test(request.url)) throw new Error(`Nothing is served at ${request.url}`);
    const raw = await buffer(request);
    const body = JSON.parse(raw);
    const asked = wire.read(body, request.url);
    const reply = await answer({ body: asked, bytes: raw.length, receivedAt });
    if (reply.retryAfterSeconds) {
      const headers = { "content-type": "application/json", "retry-after": reply.retryAfterSeconds };
      return response
        .writeHead(429, headers)
        .end('{"error":{"message":"Rate limit reached","code":"rate_limit_exceeded"}}');
    }
    await stream(response, wire.events(reply, { ...asked, body, promptTokens: Math.ceil(raw.length / 4) }));
  }

  const server = createServer((request, response) => {
    handle(request, response).catch(({ message }) => {
      response.writeHead(400, { "content-type": "application/json" }).end(JSON.stringify({ error: { message } }));
    });
  });
  // A slow contender must not lose its idle connections, and pay for a retry as well.
  server.keepAliveTimeout = 0;
  server.listen(0, "127.0.0.1", () => process.send(`http://127.0.0.1:${server.address().port}${wire.base}`));
  process.on("disconnect", () => process.exit());
}

async function stream(response, events) {
  response.writeHead(200, { "content-type": "text/event-stream" });
  for await (const event of events) {
    if (response.destroyed) return;
    response.write(event);
  }
  response.end();
}
