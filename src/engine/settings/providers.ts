// The built-in providers, and what it takes for a provider to count as configured.
import { misuse, type Size } from "../../protocol/index.ts";
import { apiKey, readField } from "./fields.ts";
import type { Environment, ProviderSettings, Settings } from "./settings.ts";

type ServerType = Exclude<ProviderSettings["type"], "gguf" | undefined>;

export type Provider = ProviderSettings & { name: string } & (
    | { type: ServerType; baseUrl: string }
    | { type: "gguf"; file: string }
  );

interface BuiltIn {
  baseUrl: string;
  keyVariable?: string;
  /** The medium one is the default. */
  sizes?: Record<Size, string>;
}

const BUILT_IN: ReadonlyMap<string, BuiltIn> = new Map(
  Object.entries({
    anthropic: {
      baseUrl: "https://api.anthropic.com/v1",
      keyVariable: "ANTHROPIC_API_KEY",
      sizes: { large: "claude-opus-5-5", medium: "claude-sonnet-5-5", small: "claude-haiku-5-5" },
    },
    openai: {
      baseUrl: "https://api.openai.com/v1",
      keyVariable: "OPENAI_API_KEY",
      sizes: { large: "gpt-6-astra", medium: "gpt-6.1-sol", small: "gpt-6-luna" },
    },
    google: {
      baseUrl: "https://generativelanguage.googleapis.com/v1beta",
      keyVariable: "GEMINI_API_KEY",
      sizes: { large: "gemini-4-argon", medium: "gemini-3.8-flash", small: "gemini-3.5-flash-lite" },
    },
    openrouter: {
      baseUrl: "https://openrouter.ai/api/v1",
      keyVariable: "OPENROUTER_API_KEY",
      sizes: {
        large: "anthropic/claude-opus-5.5",
        medium: "anthropic/claude-sonnet-5.5",
        small: "anthropic/claude-haiku-5.5",
      },
    },
    ollama: { baseUrl: "http://127.0.0.1:11434/v1" },
  }),
);

export const KEY_VARIABLES: readonly string[] = [...BUILT_IN.values()].flatMap(({ keyVariable }) => keyVariable ?? []);

export const keyVariableOf = (provider: string): string | undefined => BUILT_IN.get(provider)?.keyVariable;

export function splitModelName(name: string): { provider: string; id: string } {
  const [provider = "", ...id] = name.trim().split("/");
  return { provider: provider.toLowerCase(), id: id.join("/") };
}

/** The providers that can be used, by name. `sourceOf` names the file that defines one. */
export function configuredProviders(
  settings: Settings,
  env: Environment,
  sourceOf: (provider: string) => string,
): Map<string, Provider> {
  const providers = new Map<string, Provider>();
  for (const name of new Set([...BUILT_IN.keys(), ...Object.keys(settings.providers)])) {
    const given = settings.providers[name] ?? {};
    const type = given.type ?? (BUILT_IN.has(name) ? (name as ServerType) : given.file ? "gguf" : "openai-compatible");
    const where = `${sourceOf(name)}: providers.${name}`;
    if (type === "gguf") {
      if (!given.file) throw misuse(`${where}.file is missing. Give the path of a GGUF file.`);
      providers.set(name, { ...given, name, type, file: given.file });
      continue;
    }
    const baseUrl = withVersion(given.baseUrl, BUILT_IN.get(type)?.baseUrl ?? BUILT_IN.get(name)?.baseUrl);
    if (!baseUrl) throw misuse(`${where}.baseUrl is missing. Give the server's URL, such as http://127.0.0.1:8080/v1.`);
    if (given.price && (given.price.input === undefined || given.price.output === undefined)) {
      throw misuse(`${where}.price must have both input and output, such as { input: 3, output: 15 }.`);
    }
    // Only the provider of that name gets a variable's key, so another server never receives it by accident.
    const variable = keyVariableOf(name);
    const key =
      given.apiKey ?? (variable && env[variable]?.trim() ? readField(apiKey, env[variable], variable) : undefined);
    if (key || !variable || given.baseUrl) providers.set(name, { ...given, name, type, baseUrl, apiKey: key });
  }
  return providers;
}

/** A bare host gets the path that its API is served under, such as `/v1`. */
function withVersion(given: string | undefined, standard: string | undefined): string | undefined {
  if (!given || !standard) return given ?? standard;
  return new URL(given).pathname === "/" ? given + new URL(standard).pathname : given;
}

export function builtInSize(provider: string, size: Size): string | undefined {
  const id = BUILT_IN.get(provider)?.sizes?.[size];
  return id && `${provider}/${id}`;
}

export const defaultModel = (providers: ReadonlyMap<string, Provider>): string | undefined =>
  [...providers.keys()].map((name) => builtInSize(name, "medium")).find(Boolean);
