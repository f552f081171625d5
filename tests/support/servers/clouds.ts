// Azure and Vertex: the vendors' own formats, behind other routes, keys and errors.
import { anthropic } from "./anthropic.ts";
import { type Body as ClaudeBody, check as checkClaude } from "./anthropic-rules.ts";
import { google, error as googleError } from "./google.ts";
import type { Body as GeminiBody } from "./google-rules.ts";
import { openai } from "./openai.ts";
import type { Body as ResponsesBody } from "./openai-rules.ts";
import { API_KEY, Decline, demand } from "./rules.ts";
import type { Format, ModelRequest, ServerOptions } from "./types.ts";

const BEARER = `Bearer ${API_KEY}`;
const PROJECT = "projects/(?!undefined/)[^/]+/locations/(?!undefined/)[^/]+";

export function azure({
  deployments = { "team-main": "gpt-6-sol" },
  ...options
}: ServerOptions): Format<ResponsesBody> {
  const format = openai({ ...options, deployments });
  const error = (status: number, code: string, message: string) => ({ status, body: { error: { code, message } } });
  const missing = "The API deployment for this resource does not exist.";
  const notFound = error(404, "DeploymentNotFound", missing);
  return {
    ...format,
    base: "",
    route: /^\/openai\/v1\/responses(\?api-version=(v1|preview))?$/,
    isAuthorized: (headers) => headers["api-key"] === API_KEY || headers.authorization === BEARER,
    check(request) {
      if (!Object.hasOwn(deployments, request.model)) throw new Decline(missing, notFound);
      format.check(request);
    },
    faults: (details) => ({
      ...format.faults(details),
      "bad-key": error(401, "401", "Access denied due to invalid subscription key or wrong API endpoint."),
      "unknown-model": notFound,
    }),
  };
}

/** These come from the cloud, whichever model is behind it. */
const vertexFaults = (model: string) => ({
  "bad-key": googleError(401, "UNAUTHENTICATED", "Request had invalid authentication credentials."),
  "no-credit": googleError(403, "PERMISSION_DENIED", "This API method requires billing to be enabled."),
  "unknown-model": googleError(
    404,
    "NOT_FOUND",
    `Publisher Model \`${model}\` was not found or your project does not have access to it.`,
  ),
  "rate-limit": googleError(429, "RESOURCE_EXHAUSTED", "Resource exhausted. Please try again later."),
});

export const vertex = (options: ServerOptions) => [geminiOnVertex(options), claudeOnVertex(options)];

function geminiOnVertex(options: ServerOptions): Format<GeminiBody> {
  const format = google(options);
  return {
    ...format,
    base: "",
    route: new RegExp(`^/v1(beta1)?/(${PROJECT}/)?publishers/google/models/[^/:]+:streamGenerateContent\\?alt=sse$`),
    isAuthorized: (headers, path) =>
      path.includes("/projects/") ? headers.authorization === BEARER : headers["x-goog-api-key"] === API_KEY,
    check(request) {
      for (const { role, parts } of request.body.contents) {
        demand(role, "Please use a valid role: user, model.");
        const hasId = parts.some((part) => (part.functionCall ?? part.functionResponse)?.id !== undefined);
        demand(!hasId, `Invalid JSON payload received. Unknown name "id" at 'contents.parts': Cannot find field.`);
      }
      format.check(request);
    },
    faults: (details) => ({ ...format.faults(details), ...vertexFaults(details.model) }),
    stream: (request, answer) =>
      format.stream(request, { ...answer, calls: answer.calls.map(({ name, json }) => ({ name, json })) }),
  };
}

function claudeOnVertex(options: ServerOptions): Format<ClaudeBody & { anthropic_version?: string }> {
  const format = anthropic(options);
  const route = new RegExp(`^/v1/${PROJECT}/publishers/anthropic/models/([^/:]+):streamRawPredict$`);
  const named = (request: ModelRequest<ClaudeBody>) => ({
    ...request,
    body: { ...request.body, model: request.model },
  });
  return {
    ...format,
    base: "",
    route,
    isAuthorized: (headers) => headers.authorization === BEARER,
    read: (body, path) => format.read({ ...body, model: decodeURIComponent(route.exec(path)?.[1] ?? "") }, path),
    check(request) {
      demand(request.body.anthropic_version === "vertex-2023-10-16", "anthropic_version: Field required");
      demand(!("model" in request.body), "model: Extra inputs are not permitted");
      checkClaude(named(request).body, request.headers["anthropic-beta"], options);
    },
    faults: (details) => ({ ...format.faults(details), ...vertexFaults(details.model) }),
    cache: (request) => format.cache(named(request)),
    stream: (request, answer) => format.stream(named(request), answer),
  };
}
