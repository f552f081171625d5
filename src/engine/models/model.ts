// A model, ready to be called: its wire, its limits and its price.
import type { LanguageModelV3 } from "@ai-sdk/provider";
import { misuse } from "../../protocol/index.ts";
import { formatCount } from "../../text/index.ts";
import { secretsOf } from "../../util/index.ts";
import { knownQuirks, supportsCacheControl, takesSchema } from "./families.ts";
import { Limiter } from "./limiter.ts";
import { ollamaWindow } from "./local-server.ts";
import { closestListing, costAt, isListedProvider, listingOf, type Price } from "./prices.ts";
import { StructuredOutput } from "./structured-output.ts";
import { WarmUp } from "./warm-up.ts";
import type { Endpoint, Quirk, TokenCount, Wire } from "./wire.ts";
import { sdkWire, wireFor } from "./wires/index.ts";

export interface ModelLimits {
  contextWindow?: number;
  /** The longest reply, thinking included. */
  maxOutputTokens?: number;
  /** How many requests may be in flight. */
  maxRequests?: number;
  price?: Price;
}

export interface Model {
  /** `provider/id` */
  readonly name: string;
  /** These three are corrected when the provider's refusal shows them to be wrong. */
  contextWindow: number;
  maxOutputTokens?: number;
  readonly quirks: Set<Quirk>;
  /** The longest reply that the account's credit covers, if that has been found to be less. */
  affordableTokens?: number;
  /** The provider has refused the key, and has answered no request since. */
  isKeyRefused?: boolean;
  readonly limiter: Limiter;
  /** Present where a cache entry can be read only once the request that writes it has begun to answer. */
  readonly warmUp?: WarmUp;
  /** Absent where the model has no such mode. */
  readonly structuredOutput?: StructuredOutput;
  /** Absent where no price is known. */
  readonly costOf?: (tokens: TokenCount) => number;
  readonly send: Wire;
  /** It may send nothing at all while it thinks. */
  readonly thinksSilently?: boolean;
  /** Kept out of error messages. */
  readonly secrets?: readonly string[];
  /** Asks the server for the context window. Present until it has answered. */
  measure?: (signal: AbortSignal) => Promise<void>;
  /** Says that the window is a guess, or too small. The user is told once, when the model is first used. */
  warning?: string;
}

const ASSUMED_WINDOW = 128_000;
/** Ollama never reports an overflow, and serves one request at a time unless told otherwise. */
const OLLAMA = { contextWindow: 32_768, maxRequests: 1, leastUsefulWindow: 16_000 };

// Sessions in one process share a provider's rate limit, so they share its limiter.
const endpointLimiters = new Map<string, Limiter>();
const objectLimiters = new WeakMap<LanguageModelV3, Limiter>();

export function connectModel(endpoint: Endpoint & ModelLimits, id: string): Model {
  const { type, maxRequests = type === "ollama" ? OLLAMA.maxRequests : undefined } = endpoint;
  const key = JSON.stringify([endpoint.baseUrl, endpoint.apiKey, endpoint.headers, id, maxRequests]);
  const limiter = endpointLimiters.get(key) ?? new Limiter(maxRequests);
  endpointLimiters.set(key, limiter);
  const name = `${endpoint.name}/${id}`;
  const model: Model = {
    name,
    ...limitsOf(endpoint, { name, type, id, setting: `providers.${endpoint.name}.models.${id}` }),
    quirks: new Set(knownQuirks(endpoint, id)),
    limiter,
    warmUp: supportsCacheControl(endpoint, id) ? new WarmUp() : undefined,
    structuredOutput: new StructuredOutput((schema) => takesSchema(type, id, schema)),
    send: wireFor(endpoint, id),
    thinksSilently: isListedProvider(type),
    // AWS quotes the session token when it finds fault with a signature.
    secrets: secretsOf(endpoint).concat(endpoint.aws?.credentials?.sessionToken ?? []),
  };
  if (type === "ollama" && !endpoint.contextWindow) askOllamaFirst(model, endpoint, id);
  return model;
}

function askOllamaFirst(model: Model, endpoint: Endpoint, id: string): void {
  model.contextWindow = OLLAMA.contextWindow;
  model.warning = `Ollama silently drops what does not fit its context, and did not say how large that is, so ${formatCount(OLLAMA.contextWindow)} tokens are assumed. Set providers.${endpoint.name}.contextWindow to its OLLAMA_CONTEXT_LENGTH.`;
  model.measure = async (signal) => {
    const found = await ollamaWindow(endpoint, id, signal);
    signal.throwIfAborted();
    // A server that is not up yet is asked again.
    if (!model.measure || !(found || model.limiter.hasAnswered)) return;
    model.measure = undefined;
    if (!found) return;
    const isSmall = found < OLLAMA.leastUsefulWindow;
    model.contextWindow = found;
    model.warning = isSmall
      ? `Ollama gives ${id} a context of only ${formatCount(found)} tokens, which is little for an agent. Restart it with OLLAMA_CONTEXT_LENGTH=65536.`
      : undefined;
  };
}

export function adoptModel(model: LanguageModelV3, limits: ModelLimits): Model {
  const { modelId: id, specificationVersion } = model;
  const type = model.provider.replace(/\..*/, "").toLowerCase();
  if (specificationVersion !== "v3")
    throw misuse(`The model ${id} follows specification ${specificationVersion}. Pass one made for AI SDK 6 (v3).`);
  const limiter = objectLimiters.get(model) ?? new Limiter(limits.maxRequests);
  objectLimiters.set(model, limiter);
  const name = `${type}/${id}`;
  return {
    name,
    ...limitsOf(limits, { name, type, id, setting: "the model option" }),
    quirks: new Set(),
    limiter,
    warmUp: type === "anthropic" ? new WarmUp() : undefined,
    structuredOutput:
      type === "scripted"
        ? undefined
        : new StructuredOutput((schema) => takesSchema(type === "amazon-bedrock" ? "bedrock" : "sdk", id, schema)),
    send: sdkWire(() => model),
    thinksSilently: isListedProvider(type),
  };
}

function limitsOf(
  { contextWindow: given, maxOutputTokens, price }: ModelLimits,
  { name, type, id, setting }: Record<"name" | "type" | "id" | "setting", string>,
): Pick<Model, "contextWindow" | "maxOutputTokens" | "costOf" | "warning"> {
  const listing = given && price ? undefined : listingOf(type, id);
  const known = given ?? listing?.contextWindow;
  const relative = known ? undefined : closestListing(id);
  const contextWindow = known ?? relative?.contextWindow ?? ASSUMED_WINDOW;
  const costOf = price ? (tokens: TokenCount) => costAt(price, tokens) : listing?.costOf;
  const guess = `${formatCount(contextWindow)} tokens${relative ? `, like that of ${relative.id}` : ""}`;
  const warning = `The price list does not have ${name}, so its context window is taken to be ${guess}${costOf ? "" : ", and its cost is not known"}. Set contextWindow and price in ${setting}.`;
  const isGuess = !known && (relative || isListedProvider(type));
  return { contextWindow, maxOutputTokens, costOf, warning: isGuess ? warning : undefined };
}
