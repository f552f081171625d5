// Which format a provider speaks, at which address, and how to authenticate.
import type { Endpoint, Wire } from "../wire.ts";
import { anthropicFormat } from "./anthropic.ts";
import { chatFormat } from "./chat.ts";
import { googleFormat } from "./google.ts";
import { openaiFormat } from "./openai.ts";
import { type Route, streamingWire } from "./stream.ts";
import { withThinkTags } from "./think-tags.ts";

export { sdkWire } from "./sdk.ts";

const GEMINI_METHOD = "streamGenerateContent?alt=sse";

export function wireFor(endpoint: Endpoint, id: string): Wire {
  const { type, baseUrl, apiKey, headers: given = {} } = endpoint;
  const route = (path: string, own: Record<string, string> = {}): Route => ({
    url: `${baseUrl}/${path}`,
    headers: () => ({ ...own, ...given }),
  });
  const keyAs = (name: string, prefix = "") => (apiKey ? { [name]: prefix + apiKey } : {});
  const bearer = keyAs("authorization", "Bearer ");
  switch (type) {
    case "anthropic":
      return streamingWire(
        route("messages", { "anthropic-version": "2023-06-01", ...keyAs("x-api-key") }),
        anthropicFormat(id),
      );
    case "openai":
      return streamingWire(route("responses", bearer), openaiFormat(id));
    case "google":
      return streamingWire(
        route(`${id.includes("/") ? id : `models/${id}`}:${GEMINI_METHOD}`, keyAs("x-goog-api-key")),
        googleFormat(id),
      );
    case "azure": {
      const keyed = route("responses", keyAs("api-key"));
      return streamingWire(
        signedIn(keyed, endpoint, () => import("./azure-token.ts")),
        openaiFormat(id),
      );
    }
    case "vertex": {
      const { project, region } = endpoint;
      const isClaude = id.startsWith("claude");
      const parent = project ? `projects/${project}/locations/${region}/` : "";
      const keyed = isClaude
        ? route(`${parent}publishers/anthropic/models/${id}:streamRawPredict`, bearer)
        : route(`${apiKey ? "" : parent}publishers/google/models/${id}:${GEMINI_METHOD}`, keyAs("x-goog-api-key"));
      const signed = signedIn(keyed, endpoint, () => import("./google-token.ts"));
      return isClaude
        ? streamingWire(signed, anthropicFormat(id, { anthropic_version: "vertex-2023-10-16" }))
        : streamingWire(signed, googleFormat(id));
    }
    case "bedrock":
      return async (request) => (await import("./bedrock.ts")).bedrockWire(endpoint, id)(request);
    case "openai-compatible":
    case "openrouter":
    case "ollama":
      return withThinkTags(streamingWire(route("chat/completions", bearer), chatFormat(endpoint, id)));
  }
}

/** With no key or token, the cloud's own library is loaded to find the user's credentials. */
function signedIn(
  route: Route,
  { apiKey, headers }: Endpoint,
  load: () => Promise<{ token(): Promise<string> }>,
): Route {
  if (apiKey || headers?.authorization || headers?.["api-key"]) return route;
  return {
    ...route,
    headers: async () => ({ ...(await route.headers()), authorization: `Bearer ${await (await load()).token()}` }),
  };
}
