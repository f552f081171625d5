// Strict fakes for the model services: they refuse what the real ones refuse, and answer from scripts.
import { anthropic } from "./anthropic.ts";
import { bedrock } from "./bedrock.ts";
import { compatible, ollama, openrouter } from "./chat-dialects.ts";
import { azure, vertex } from "./clouds.ts";
import { type ModelServer, serve } from "./core.ts";
import { google } from "./google.ts";
import { openai } from "./openai.ts";
import type { CloudWire, Format, Scripts, ServerOptions, Wire } from "./types.ts";

export { AWS_KEYS } from "./aws.ts";
export type { ModelServer } from "./core.ts";
export { API_KEY } from "./rules.ts";
export type { CloudWire, ModelRequest, Reply, Script, Scripts, ServerOptions, Usage, Wire } from "./types.ts";

const FORMATS = { anthropic, openai, google, openrouter, ollama, compatible };
const CLOUD_FORMATS = { azure, vertex, bedrock };

export const WIRES = Object.keys(FORMATS) as Wire[];
export const CLOUD_WIRES = Object.keys(CLOUD_FORMATS) as CloudWire[];

export function startServer(
  wire: Wire | CloudWire,
  scripts: Scripts,
  options: ServerOptions = {},
): Promise<ModelServer> {
  const formats = [{ ...FORMATS, ...CLOUD_FORMATS }[wire](options)].flat();
  return serve(formats as unknown as [Format], scripts);
}
