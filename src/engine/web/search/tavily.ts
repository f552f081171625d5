import * as z from "zod";
import { MAX_HITS, NO_CREDIT, postRequest, type SearchProvider } from "./provider.ts";

const REPLY = z.object({
  results: z.array(z.object({ url: z.string(), title: z.string().nullish(), content: z.string().nullish() })),
});

export const tavily = (key: string | undefined): SearchProvider => ({
  name: "Tavily",
  baseUrl: "https://api.tavily.com",
  path: "/search",
  gapMs: 600,
  signUpUrl: key ? undefined : "app.tavily.com",
  request: (query, endpoint) =>
    postRequest(
      endpoint,
      { query, max_results: MAX_HITS, search_depth: "basic" },
      key ? { authorization: `Bearer ${key}` } : { "x-tavily-access-mode": "keyless" },
    ),
  read: (body) => ({
    hits: REPLY.parse(JSON.parse(body)).results.map(({ url, title, content }) => ({ url, title, snippet: content })),
  }),
  explain: (status) => ([403, 432, 433].includes(status) ? NO_CREDIT : undefined),
});
