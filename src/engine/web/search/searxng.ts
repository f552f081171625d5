import * as z from "zod";
import { getRequest, type SearchProvider } from "./provider.ts";

const REPLY = z.object({
  results: z.array(z.object({ url: z.string().nullish(), title: z.string().nullish(), content: z.string().nullish() })),
  unresponsive_engines: z.array(z.unknown()).default([]),
});

const ADVICE: Record<number, string> = {
  401: "It wants a login. The user can put the name and password in search.baseUrl.",
  403: "Its JSON format is off. The user must add json to search.formats in SearXNG's settings.yml.",
  429: "Its limiter allows programs few searches. The user can set server.limiter to false in SearXNG's settings.yml.",
};

export const searxng = (baseUrl: string): SearchProvider => ({
  name: "SearXNG",
  baseUrl,
  path: "/search",
  gapMs: 250,
  request: (q, endpoint) => getRequest(endpoint, { q, format: "json" }),
  read(body) {
    const { results, unresponsive_engines: failed } = REPLY.parse(JSON.parse(body));
    const hits = results.map(({ url, title, content }) => ({ url: url ?? "", title, snippet: content }));
    const enginesFailed = hits.length === 0 && failed.length > 0;
    return { hits, caveat: enginesFailed ? `${failed.length} of SearXNG's engines did not answer.` : undefined };
  },
  explain: (status) => ADVICE[status],
});
