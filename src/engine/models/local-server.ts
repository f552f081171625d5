// What a server such as Ollama, LM Studio, llama.cpp or vLLM tells about its models.

import * as z from "zod";
import { oneLine } from "../../text/index.ts";
import { jsonIn, redact, secretsOf, withinTime } from "../../util/index.ts";
import { bodyOf, MB, send } from "../network/index.ts";
import { classify, connectionError, ModelError } from "./errors.ts";
import type { Endpoint } from "./wire.ts";

type Address = Pick<Endpoint, "baseUrl" | "apiKey" | "headers">;

export interface LocalServer extends Endpoint {
  models: { id: string; contextWindow?: number }[];
  /** How many requests it serves at once. */
  slots?: number;
}

interface ModelInfo {
  contextWindow?: number;
  lacksTools?: boolean;
}

interface Timeout {
  ms: number;
  signal: AbortSignal;
}

const MAX_REPLY_LENGTH = 16 * MB;
const LISTING_MS = 4000;
const LOADING_MS = 180_000;

const size = () => z.int().min(1024).optional().catch(undefined);
/** Built on use, since every start-up loads this file. */
const REPLIES = {
  models: () => z.object({ data: z.array(z.object({ id: z.string(), max_model_len: size() })).nullable() }),
  llamaCpp: () =>
    z.object({ default_generation_settings: z.object({ n_ctx: size() }), total_slots: z.int().min(1).optional() }),
  lmStudio: () =>
    z.object({ data: z.array(z.object({ id: z.string(), type: z.string(), loaded_context_length: size() })) }),
  ollamaVersion: () => z.object({ version: z.string() }),
  ollamaModel: () => z.object({ capabilities: z.array(z.string()) }),
  ollamaLoaded: () => z.object({ models: z.array(z.object({ name: z.string(), context_length: size() })) }),
};

/** Rejects with a `ModelError`. A server is identified by its replies, since any of them may be on any port. */
export async function inspectServer(endpoint: Endpoint, signal: AbortSignal): Promise<LocalServer> {
  const timeout = { ms: LISTING_MS, signal };
  const listing = REPLIES.models().safeParse(await request(endpoint, `${endpoint.baseUrl}/models`, timeout));
  if (!listing.success) throw new ModelError("invalid", "the server's reply is not a list of models");
  const [ollama, lmStudio, llamaCpp] = await Promise.all([
    askNative(endpoint, "api/version", REPLIES.ollamaVersion(), timeout),
    askNative(endpoint, "api/v0/models", REPLIES.lmStudio(), timeout),
    askNative(endpoint, "props", REPLIES.llamaCpp(), timeout),
  ]);
  const models = (listing.data.data ?? []).flatMap(({ id, max_model_len }) => {
    const details = lmStudio?.data.find((model) => model.id === id);
    const contextWindow =
      details?.loaded_context_length ?? llamaCpp?.default_generation_settings.n_ctx ?? max_model_len;
    return details?.type === "embeddings" || !isStorable(id) ? [] : { id, contextWindow };
  });
  return { ...endpoint, type: ollama ? "ollama" : endpoint.type, models, slots: llamaCpp?.total_slots };
}

export async function inspectModel(server: LocalServer, model: string, signal: AbortSignal): Promise<ModelInfo> {
  if (server.type !== "ollama") return { contextWindow: server.models.find(({ id }) => id === model)?.contextWindow };
  const timeout = { ms: LOADING_MS, signal };
  const shown = await askNative(server, "api/show", REPLIES.ollamaModel(), timeout, { model });
  if (shown && !shown.capabilities.includes("tools")) return { lacksTools: true };
  return { contextWindow: await ollamaWindow(server, model, signal) };
}

/** Ollama settles a model's context only when it loads it, so this has it loaded. */
export async function ollamaWindow(server: Address, model: string, signal: AbortSignal): Promise<number | undefined> {
  const timeout = { ms: LOADING_MS, signal };
  await askNative(server, "api/generate", z.unknown(), timeout, { model, stream: false });
  const loaded = await askNative(server, "api/ps", REPLIES.ollamaLoaded(), timeout);
  const names = [model, `${model}:latest`].map((name) => name.toLowerCase());
  return loaded?.models.find(({ name }) => names.includes(name.toLowerCase()))?.context_length;
}

/** In a settings file, `${NAME}` would have a variable sent to the server. */
const isStorable = (id: string): boolean => id !== "" && id === oneLine(id, 500) && !id.includes("${");

/** Asks outside the OpenAI-compatible API. Undefined if it is another kind of server. */
function askNative<Reply>(
  server: Address,
  path: string,
  reply: z.ZodType<Reply>,
  timeout: Timeout,
  body?: object,
): Promise<Reply | undefined> {
  return request(server, `${server.baseUrl.replace(/\/v1$/, "")}/${path}`, timeout, body).then(
    (json) => reply.safeParse(json).data,
    () => undefined,
  );
}

async function request(server: Address, url: string, timeout: Timeout, body?: object): Promise<unknown> {
  const { apiKey } = server;
  const headers = {
    "content-type": "application/json",
    ...(apiKey && { authorization: `Bearer ${apiKey}` }),
    ...server.headers,
  };
  const answer = await withinTime({ ...timeout, late: new Error("no answer in time") }, async (signal) => {
    const response = await send({ url: new URL(url), headers, body: body && JSON.stringify(body) }, signal);
    return {
      status: response.statusCode,
      headers: response.headers,
      body: String(await bodyOf(response, MAX_REPLY_LENGTH)),
    };
  }).catch((error: unknown) => Promise.reject(connectionError(error, url)));
  if (answer.status === 200) return jsonIn(answer.body);
  if (answer.status === 404) throw new ModelError("invalid", "the server has no list of models there (HTTP 404)");
  const error = classify(answer);
  throw new ModelError(error.class, redact(error.message, secretsOf(server)));
}
