// Fakes for local servers. They have only their own make's routes, and pass chats on to a strict model mock.

import { request } from "node:http";
import { text } from "node:stream/consumers";
import { serveHttp } from "../support/http.ts";

type Routes = Record<string, (body: { model?: string }) => object | undefined>;

export async function localServer(routes: Routes, { chatUrl, key }: { chatUrl?: string; key?: string } = {}) {
  const seen: { route: string; authorization?: string }[] = [];
  const { port } = await serveHttp(async (incoming, response) => {
    const { method, url, headers } = incoming;
    const route = `${method} ${url}`;
    seen.push({ route, authorization: headers.authorization });
    const send = (status: number, body: object) =>
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
    if (Object.keys(routes).length === 0) return response.destroy();
    if (key && headers.authorization !== `Bearer ${key}`) return send(401, { error: { message: "Invalid API Key" } });
    if (chatUrl && route === "POST /v1/chat/completions") {
      const onward = request(`${chatUrl}/chat/completions`, { method, headers }, (reply) =>
        reply.pipe(response.writeHead(reply.statusCode ?? 502, reply.headers)),
      );
      return incoming.pipe(onward.on("error", () => response.destroy()));
    }
    const reply = routes[route]?.(JSON.parse((await text(incoming)) || "{}"));
    return reply ? send(200, reply) : send(404, { error: "not found" });
  });
  const host = `127.0.0.1:${port}`;
  return { host, url: `http://${host}/v1`, seen };
}

/** It hangs up on every request. */
export const DOWN: Routes = {};

export const listing = (...models: object[]): Routes => ({
  "GET /v1/models": () => ({ object: "list", data: models.length > 0 ? models : null }),
});

/** A model's context is told only once it is loaded. */
export function ollama(models: Record<string, { context: number; tools: boolean }>): Routes {
  const loaded = new Set<string>();
  return {
    ...listing(...Object.keys(models).map((id) => ({ id }))),
    "GET /api/version": () => ({ version: "0.20.0" }),
    "POST /api/show": ({ model = "" }) =>
      models[model] && { capabilities: ["completion", ...(models[model].tools ? ["tools"] : [])] },
    "POST /api/generate": ({ model = "" }) => models[model] && loaded.add(model) && { model, done_reason: "load" },
    "GET /api/ps": () => ({ models: [...loaded].map((name) => ({ name, context_length: models[name].context })) }),
  };
}

export const LM_STUDIO: Routes = {
  ...listing({ id: "embedder" }, { id: "qwen/qwen3-8b" }),
  "GET /api/v0/models": () => ({
    data: [
      { id: "embedder", type: "embeddings", max_context_length: 2048 },
      { id: "qwen/qwen3-8b", type: "llm", max_context_length: 131_072, loaded_context_length: 24_000 },
    ],
  }),
};

export const LLAMA_CPP: Routes = {
  ...listing({ id: "coder.gguf", meta: { n_ctx_train: 262_144 } }),
  "GET /props": () => ({ default_generation_settings: { n_ctx: 8192 }, total_slots: 2 }),
};
