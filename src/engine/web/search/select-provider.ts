// Picks the search provider that the settings name.
import { misuse } from "../../../protocol/index.ts";
import { brave } from "./brave.ts";
import { exa, keylessExa } from "./exa.ts";
import type { SearchProvider } from "./provider.ts";
import { searxng } from "./searxng.ts";
import { tavily } from "./tavily.ts";

export interface SearchSettings {
  provider?: "searxng" | "tavily" | "brave" | "exa";
  baseUrl?: string;
  apiKey?: string;
}

export function providerFor({ provider, baseUrl, apiKey }: SearchSettings): SearchProvider {
  switch (provider) {
    case undefined:
      if (apiKey)
        throw misuse("search.apiKey is set, but not whose key it is. Set search.provider to tavily, brave or exa.");
      return tavily(undefined);
    case "tavily":
      return tavily(apiKey);
    case "exa":
      return apiKey ? exa(apiKey) : keylessExa;
    case "brave":
      if (!apiKey)
        throw misuse("Brave Search needs a key. Set search.apiKey, or set search.provider to tavily or exa.");
      return brave(apiKey);
    case "searxng":
      if (!baseUrl) throw misuse("SearXNG needs its address. Set search.baseUrl, such as http://127.0.0.1:8888.");
      return searxng(baseUrl);
  }
}

/** A base URL may already hold the start of the provider's path, or all of it. */
export function endpointOf({ baseUrl, path }: SearchProvider, override: string | undefined): URL {
  const url = new URL(override ?? baseUrl);
  const given = url.pathname.replace(/\/$/, "");
  url.pathname = given.endsWith(path) ? given : path.startsWith(`${given}/`) ? path : given + path;
  return url;
}
