import * as z from "zod";
import { MOST_HITS, NO_CREDIT, posting, type Service } from "./service.ts";

const REPLY = z.object({
  results: z.array(z.object({ url: z.string(), title: z.string().nullish(), content: z.string().nullish() })),
});

export const tavily = (key: string | undefined): Service => ({
  name: "Tavily",
  baseUrl: "https://api.tavily.com",
  path: "/search",
  gapMs: 600,
  keysAt: key ? undefined : "app.tavily.com",
  request: (query, endpoint) =>
    posting(
      endpoint,
      { query, max_results: MOST_HITS, search_depth: "basic" },
      key ? { authorization: `Bearer ${key}` } : { "x-tavily-access-mode": "keyless" },
    ),
  read: (body) => ({
    hits: REPLY.parse(JSON.parse(body)).results.map(({ url, title, content }) => ({ url, title, snippet: content })),
  }),
  explain: (status) => ([403, 432, 433].includes(status) ? NO_CREDIT : undefined),
});
