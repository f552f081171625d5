// Strict stand-ins for the model services: they refuse what the real ones refuse, and answer from scripts.
import { anthropic } from "./anthropic.ts";
import { compatible, ollama, openrouter } from "./chat-dialects.ts";
import { type ModelServer, serve } from "./core.ts";
import { google } from "./google.ts";
import { openai } from "./openai.ts";
import type { Format, Scripts, Wire } from "./types.ts";

export type { ModelServer } from "./core.ts";
export { API_KEY } from "./rules.ts";
export type { ModelRequest, Reply, Script, Scripts, Usage, Wire } from "./types.ts";

const FORMATS = { anthropic, openai, google, openrouter, ollama, compatible };

export const WIRES = Object.keys(FORMATS) as Wire[];

export function startServer(wire: Wire, scripts: Scripts): Promise<ModelServer> {
  return serve(FORMATS[wire]() as unknown as Format, scripts);
}
