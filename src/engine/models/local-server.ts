// What a server such as Ollama, LM Studio, llama.cpp or vLLM tells about its models.
import * as z from "zod";
import { oneLine } from "../../protocol/index.ts";
import { within } from "./deadline.ts";
import { classify, connectionError, ModelError } from "./errors.ts";
import type { Endpoint } from "./wire.ts";

type Address = Pick<Endpoint, "baseUrl" | "apiKey">;

export interface LocalServer extends Endpoint {
  models: { id: string; contextWindow?: number }[];
  /** How many requests it serves at once. */
  slots?: number;
}

interface ModelFacts {
  contextWindow?: number;
  lacksTools?: boolean;
}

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

/** Rejects with a `ModelError`. A server is told by its replies, since any of them may be on any port. */
export async function inspectServer(endpoint: Endpoint, cancelled: AbortSignal): Promise<LocalServer> {
  const signal = within(LISTING_MS, cancelled);
  const listing = REPLIES.models().safeParse(await request(endpoint, `${endpoint.baseUrl}/models`, signal));
  if (!listing.success) throw new ModelError("invalid", "the server's reply is not a list of models");
  const [ollama, lmStudio, llamaCpp] = await Promise.all([
    askNative(endpoint, "api/version", REPLIES.ollamaVersion(), signal),
    askNative(endpoint, "api/v0/models", REPLIES.lmStudio(), signal),
    askNative(endpoint, "props", REPLIES.llamaCpp(), signal),
  ]);
  const models = (listing.data.data ?? []).flatMap(({ id, max_model_len }) => {
    const details = lmStudio?.data.find((model) => model.id === id);
    const contextWindow =
      details?.loaded_context_length ?? llamaCpp?.default_generation_settings.n_ctx ?? max_model_len;
    return details?.type === "embeddings" || !isStorable(id) ? [] : { id, contextWindow };
  });
  return { ...endpoint, type: ollama ? "ollama" : endpoint.type, models, slots: llamaCpp?.total_slots };
}

/** Ollama settles a model's context only when it loads it, so this has it loaded. */
export async function inspectModel(server: LocalServer, model: string, cancelled: AbortSignal): Promise<ModelFacts> {
  if (server.type !== "ollama") return { contextWindow: server.models.find(({ id }) => id === model)?.contextWindow };
  const signal = within(LOADING_MS, cancelled);
  const shown = await askNative(server, "api/show", REPLIES.ollamaModel(), signal, { model });
  if (shown && !shown.capabilities.includes("tools")) return { lacksTools: true };
  await askNative(server, "api/generate", z.unknown(), signal, { model, stream: false });
  const loaded = await askNative(server, "api/ps", REPLIES.ollamaLoaded(), signal);
  return { contextWindow: loaded?.models.find(({ name }) => name === model)?.context_length };
}

/** In a settings file, `${NAME}` would have a variable sent to the server. */
const isStorable = (id: string): boolean => id !== "" && id === oneLine(id, 500) && !id.includes("${");

/** Asks outside the OpenAI-compatible API. Undefined from a server of another make. */
function askNative<Reply>(
  server: Address,
  path: string,
  reply: z.ZodType<Reply>,
  signal: AbortSignal,
  body?: object,
): Promise<Reply | undefined> {
  return request(server, `${server.baseUrl.replace(/\/v1$/, "")}/${path}`, signal, body).then(
    (json) => reply.safeParse(json).data,
    () => undefined,
  );
}

async function request({ apiKey }: Address, url: string, signal: AbortSignal, body?: object): Promise<unknown> {
  const failed = (error: Error) => Promise.reject(connectionError(error.cause ?? error, url));
  const response = await fetch(url, {
    ...(body && { method: "POST", body: JSON.stringify(body) }),
    headers: { "content-type": "application/json", ...(apiKey && { authorization: `Bearer ${apiKey}` }) },
    redirect: "manual",
    signal,
  }).catch(failed);
  const { ok, status, headers } = response;
  if (ok) return response.json().catch(() => undefined);
  if (status === 404) throw new ModelError("invalid", "the server has no list of models there (HTTP 404)");
  const text = await response.text().catch(failed);
  throw classify({
    status,
    headers: Object.fromEntries(headers),
    body: apiKey ? text.replaceAll(apiKey, "[key]") : text,
  });
}
