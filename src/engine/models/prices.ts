import type { TokenCount } from "./wire.ts";

export interface Price {
  /** USD per million tokens. */
  input: number;
  output: number;
}

export interface Listing {
  contextWindow?: number;
  costOf(tokens: TokenCount): number;
}

export type PriceList = (provider: string, id: string) => Listing | undefined;

export const LISTED_PROVIDERS: readonly string[] = ["anthropic", "openai", "google", "openrouter"];

export const costAt = (price: Price, { input, output }: TokenCount): number =>
  (input * price.input + output * price.output) / 1e6;

/** The list is a megabyte of data, so it is loaded only when a provider on it is configured. */
export async function loadPriceList(): Promise<PriceList> {
  const { calcPrice } = await import("@pydantic/genai-prices");
  return (providerId, id) => {
    const quote = ({ input, output, cacheRead, cacheWrite }: TokenCount) =>
      calcPrice(
        { input_tokens: input, output_tokens: output, cache_read_tokens: cacheRead, cache_write_tokens: cacheWrite },
        id,
        { providerId },
      );
    const listed = LISTED_PROVIDERS.includes(providerId) && quote({ input: 0, output: 0, cacheRead: 0, cacheWrite: 0 });
    if (!listed) return undefined;
    return { contextWindow: listed.model.context_window, costOf: (tokens) => quote(tokens)?.total_price ?? 0 };
  };
}
