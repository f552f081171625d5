// What models cost and how much they hold, from the settings or from the bundled price list.
import { calcPrice, findProvider, type ModelPrice } from "@pydantic/genai-prices";
import type { TokenCount } from "./wire.ts";

/** In USD per million tokens. */
export interface Price {
  input: number;
  output: number;
  /** For input that is read from the provider's cache. Left out, that costs as much as other input. */
  cached?: number;
}

export interface Listing {
  contextWindow?: number;
  costOf(tokens: TokenCount): number;
}

/** The list's name for each type of provider. It is a megabyte of data, and is loaded at the first look into it. */
const LISTED: ReadonlyMap<string, string> = new Map(
  Object.entries({
    anthropic: "anthropic",
    openai: "openai",
    google: "google",
    openrouter: "openrouter",
    azure: "azure",
    vertex: "google",
    bedrock: "aws",
    "amazon-bedrock": "aws",
  }),
);

const MAKERS: [RegExp, string][] = [
  [/claude-.*/, "anthropic"],
  [/gpt-\d.*/, "openai"],
  [/gemini-.*/, "google"],
];

export const isListedProvider = (type: string): boolean => LISTED.has(type);

export function costAt(
  price: Price & { cacheWrite?: number },
  { input, output, cacheRead, cacheWrite }: TokenCount,
): number {
  const cached = cacheRead * (price.cached ?? price.input) + cacheWrite * (price.cacheWrite ?? price.input);
  return ((input - cacheRead - cacheWrite) * price.input + cached + output * price.output) / 1e6;
}

export function listingOf(type: string, id: string): Listing | undefined {
  const providerId = LISTED.get(type);
  const quote = providerId && calcPrice({}, id, { providerId });
  if (!quote) return undefined;
  // The rates are looked up once, since the list's own sum takes longer than all else that a request needs.
  return {
    contextWindow: quote.model.context_window,
    costOf: (tokens) => costAt(ratesAt(quote.model_price, tokens.input), tokens),
  };
}

/** A long prompt raises the rates for the whole request. */
function ratesAt(prices: ModelPrice, inputTokens: number): Price & { cacheWrite?: number } {
  function rate(key: string): number | undefined {
    const price = prices[`${key}_mtok`];
    if (typeof price !== "object") return price;
    return price.tiers.findLast(({ start }) => inputTokens > start)?.price ?? price.base;
  }
  return {
    input: rate("input") ?? 0,
    output: rate("output") ?? 0,
    cached: rate("cache_read"),
    cacheWrite: rate("cache_write"),
  };
}

/** The listed model that is most like this one: the same model at its maker's, else the newest of its family. */
export function relativeOf(id: string): { id: string; contextWindow: number } | undefined {
  const [pattern, providerId] = MAKERS.find(([each]) => each.test(id)) ?? [];
  const name = pattern?.exec(id)?.[0];
  if (!name) return undefined;
  const wordsOf = (text: string): string[] => text.match(/[a-z]{2,}/g) ?? [];
  const versionOf = (text: string) => Number(/\d+([-.]\d(?!\d))?/.exec(text)?.[0].replace("-", ".") ?? 0);
  const words = wordsOf(name);
  const likeness = (other: string) => wordsOf(other).reduce((sum, word) => sum + (words.includes(word) ? 1 : -0.1), 0);
  const same = calcPrice({}, name, { providerId })?.model;
  const [best] = (same?.context_window ? [same] : (findProvider({ providerId })?.models ?? []))
    .filter((model) => model.context_window && wordsOf(model.id)[0] === words[0])
    .toSorted((a, b) => Math.round(likeness(b.id) - likeness(a.id)) || versionOf(b.id) - versionOf(a.id));
  return best?.context_window ? { id: best.id, contextWindow: best.context_window } : undefined;
}
