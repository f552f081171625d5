// What the search needs to know of a service.
import type { Outgoing } from "../../network/index.ts";

export const MOST_HITS = 8;

export interface Hit {
  url: string;
  title?: string | null;
  snippet?: string | null;
}

export interface Findings {
  hits: Hit[];
  /** Why there may be fewer than there should. */
  caveat?: string;
}

export interface Service {
  name: string;
  baseUrl: string;
  path: string;
  /** The least time between two requests. */
  gapMs: number;
  /** Where to get a key, if the service is being used without one. */
  keysAt?: string;
  request(query: string, endpoint: URL): Outgoing;
  /** Throws if the body is not a result. */
  read(body: string): Findings;
  /** The cause of an error and the way out, where the service has its own. */
  explain?(status: number, body: string): string | undefined;
}

export const getting = (endpoint: URL, query: Record<string, string>, headers: Outgoing["headers"] = {}): Outgoing => {
  const url = new URL(endpoint);
  for (const [name, value] of Object.entries(query)) url.searchParams.set(name, value);
  return { url, headers: { accept: "application/json", ...headers } };
};

export const posting = (url: URL, json: object, headers: Outgoing["headers"]): Outgoing => ({
  url,
  headers: { accept: "application/json", "content-type": "application/json", ...headers },
  body: JSON.stringify(json),
});

export const BAD_KEY = "It does not accept the key. The user must correct search.apiKey in the settings.";
export const NO_CREDIT = "The key's plan or credit is used up. The user must raise it, or change search.provider.";
