// The interface that each search provider implements.
import type { HttpRequest } from "../../network/index.ts";

export const MAX_HITS = 8;

export interface Hit {
  url: string;
  title?: string | null;
  snippet?: string | null;
}

export interface SearchResults {
  hits: Hit[];
  /** Why the results may be incomplete. */
  caveat?: string;
}

export interface SearchProvider {
  name: string;
  baseUrl: string;
  path: string;
  /** The least time between two requests. */
  gapMs: number;
  /** Where to get a key, if the provider is being used without one. */
  signUpUrl?: string;
  request(query: string, endpoint: URL): HttpRequest;
  /** Throws if the body is not a result. */
  read(body: string): SearchResults;
  /** The cause of an error and the way out, where the provider has specific ones. */
  explain?(status: number, body: string): string | undefined;
}

export const getRequest = (
  endpoint: URL,
  query: Record<string, string>,
  headers: HttpRequest["headers"] = {},
): HttpRequest => {
  const url = new URL(endpoint);
  for (const [name, value] of Object.entries(query)) url.searchParams.set(name, value);
  return { url, headers: { accept: "application/json", ...headers } };
};

export const postRequest = (url: URL, json: object, headers: HttpRequest["headers"]): HttpRequest => ({
  url,
  headers: { accept: "application/json", "content-type": "application/json", ...headers },
  body: JSON.stringify(json),
});

export const BAD_KEY = "It does not accept the key. The user must correct search.apiKey in the settings.";
export const NO_CREDIT = "The key's plan or credit is used up. The user must raise it, or change search.provider.";
