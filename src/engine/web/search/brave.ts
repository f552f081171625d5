import { decodeHTML } from "entities/decode";
import * as z from "zod";
import { BAD_KEY, getRequest, MAX_HITS, type SearchProvider } from "./provider.ts";

const RESULT = z.object({ url: z.string(), title: z.string().nullish(), description: z.string().nullish() });
// There is no `web` when nothing matches.
const REPLY = z.union([
  z.object({ web: z.object({ results: z.array(RESULT) }) }),
  z.object({ type: z.literal("search") }),
]);

const textOf = (html?: string | null) => decodeHTML(html?.replace(/<\/?[a-z]+>/gi, "") ?? "");

export const brave = (key: string): SearchProvider => ({
  name: "Brave Search",
  baseUrl: "https://api.search.brave.com",
  path: "/res/v1/web/search",
  gapMs: 1100,
  request: (q, endpoint) => getRequest(endpoint, { q, count: String(MAX_HITS) }, { "x-subscription-token": key }),
  read(body) {
    const reply = REPLY.parse(JSON.parse(body));
    const results = "web" in reply ? reply.web.results : [];
    return {
      hits: results.map((hit) => ({ url: hit.url, title: textOf(hit.title), snippet: textOf(hit.description) })),
    };
  },
  explain(status, body) {
    if (status !== 422) return undefined;
    return body.includes("SUBSCRIPTION_TOKEN_INVALID") ? BAD_KEY : "It refuses the query. Use at most 50 words.";
  },
});
