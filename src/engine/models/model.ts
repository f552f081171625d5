// A model, ready to be called: its wire, its limits and its price.
import type { LanguageModelV3 } from "@ai-sdk/provider";
import { misuse } from "../../protocol/index.ts";
import { takesCacheMarks } from "./chat-request.ts";
import { chatWire } from "./chat-wire.ts";
import { fetchFor } from "./http.ts";
import { Limiter } from "./limiter.ts";
import { costAt, type Price, type PriceList } from "./prices.ts";
import { sdkWire } from "./sdk-wire.ts";
import { WarmUp } from "./warm-up.ts";
import type { Endpoint, TokenCount, Wire } from "./wire.ts";

export interface ModelLimits {
  contextWindow?: number;
  /** How many requests may be in flight. */
  maxRequests?: number;
  price?: Price;
}

export interface Model {
  /** `provider/id` */
  readonly name: string;
  /** Lowered when an overflow shows it to be smaller. */
  contextWindow: number;
  readonly limiter: Limiter;
  /** Present where a cache entry can be read only once the request that writes it has begun to answer. */
  readonly warmUp?: WarmUp;
  /** Absent where no price is known. */
  readonly costOf?: (tokens: TokenCount) => number;
  readonly send: Wire;
  /** Kept out of error messages. */
  readonly secret?: string;
}

const ASSUMED_WINDOW = 128_000;
/** Ollama never reports an overflow, and serves one request at a time unless told otherwise. */
export const OLLAMA_DEFAULTS = { contextWindow: 32_768, maxRequests: 1 } as const;

// Sessions in one process share a provider's rate limit, so they share its limiter.
const endpointLimiters = new Map<string, Limiter>();
const objectLimiters = new WeakMap<LanguageModelV3, Limiter>();

export function connectModel(endpoint: Endpoint & ModelLimits, id: string, prices?: PriceList): Model {
  const limits = { ...(endpoint.type === "ollama" && OLLAMA_DEFAULTS), ...endpoint };
  const key = JSON.stringify([endpoint.baseUrl, endpoint.apiKey, id, limits.maxRequests]);
  const limiter = endpointLimiters.get(key) ?? new Limiter(limits.maxRequests);
  endpointLimiters.set(key, limiter);
  return {
    name: `${endpoint.name}/${id}`,
    ...sizeAndPrice(limits, prices?.(endpoint.type, id)),
    limiter,
    warmUp: takesCacheMarks(endpoint, id) ? new WarmUp() : undefined,
    send: wireFor(endpoint, id),
    secret: endpoint.apiKey,
  };
}

export const providerOfSdkModel = ({ provider }: LanguageModelV3): string => provider.replace(/\..*/, "").toLowerCase();

export function adoptModel(model: LanguageModelV3, limits: ModelLimits, prices?: PriceList): Model {
  const provider = providerOfSdkModel(model);
  if (model.specificationVersion !== "v3") {
    throw misuse(
      `The model ${model.modelId} follows specification ${model.specificationVersion}. Pass one made for AI SDK 6 (v3).`,
    );
  }
  const limiter = objectLimiters.get(model) ?? new Limiter(limits.maxRequests);
  objectLimiters.set(model, limiter);
  return {
    name: `${provider}/${model.modelId}`,
    ...sizeAndPrice(limits, prices?.(provider, model.modelId)),
    limiter,
    warmUp: provider === "anthropic" ? new WarmUp() : undefined,
    send: sdkWire(() => model),
  };
}

function sizeAndPrice(
  { contextWindow, price }: ModelLimits,
  listing: ReturnType<PriceList>,
): Pick<Model, "contextWindow" | "costOf"> {
  return {
    contextWindow: contextWindow ?? listing?.contextWindow ?? ASSUMED_WINDOW,
    costOf: price ? (tokens) => costAt(price, tokens) : listing?.costOf,
  };
}

/** Each SDK is loaded on first use, so that start-up pays for one at most. */
const SDKS = {
  anthropic: async () => (await import("@ai-sdk/anthropic")).createAnthropic,
  openai: async () => (await import("@ai-sdk/openai")).createOpenAI,
  google: async () => (await import("@ai-sdk/google")).createGoogleGenerativeAI,
};

function wireFor(endpoint: Endpoint, id: string): Wire {
  const { type, baseUrl: baseURL } = endpoint;
  if (type !== "anthropic" && type !== "openai" && type !== "google") return chatWire(endpoint, id);
  // Given no key, an SDK would take one from the environment and send it to this server.
  const apiKey = endpoint.apiKey ?? "none";
  return sdkWire(async ({ signal, onActivity }) => {
    const create = await SDKS[type]();
    return create({ baseURL, apiKey, fetch: fetchFor({ signal, onActivity }) })(id);
  });
}
