// The built-in providers, and what it takes for a provider to count as configured.

import { misuse, type Size } from "../../protocol/index.ts";
import { oneLine } from "../../text/index.ts";
import { attempt } from "../../util/index.ts";
import { type FromVariables, variablesOf } from "./provider-variables.ts";
import type { Environment, ProviderSettings, Settings } from "./settings.ts";

type ServerType = Exclude<ProviderSettings["type"], "gguf" | undefined>;

export type Provider = ProviderSettings &
  Pick<FromVariables, "aws"> & {
    name: string;
    /** Only variables that other programs use too have configured it, so it is the last choice for a default. */
    isIncidental?: boolean;
    /** The settings say nothing of it. */
    isImplied?: boolean;
  } & ({ type: ServerType; baseUrl: string } | { type: "gguf"; file: string });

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

const CLOUDS = ["bedrock", "vertex", "azure"] as const;
type Cloud = (typeof CLOUDS)[number];
const isCloud = (type: string): type is Cloud => CLOUDS.includes(type as Cloud);

const CLOUD_NEEDS: Record<Cloud, string> = {
  bedrock: "AWS_REGION",
  vertex: "GOOGLE_CLOUD_PROJECT",
  azure: "AZURE_OPENAI_ENDPOINT",
};

export const KEY_VARIABLES: readonly string[] = [...BUILT_IN.values()].flatMap(({ keyVariable }) => keyVariable ?? []);

export const keyVariableOf = (provider: string): string | undefined => BUILT_IN.get(provider)?.keyVariable;

/** A server that the user runs or has named, which lists its models as OpenAI's API does. */
export const isOwnServer = (provider: Provider): provider is Provider & { type: ServerType; baseUrl: string } =>
  (provider.type === "ollama" || provider.type === "openai-compatible") && !keyVariableOf(provider.name);

/** The variable that would configure a built-in provider. */
export const variableFor = (provider: string): string | undefined =>
  isCloud(provider) ? CLOUD_NEEDS[provider] : keyVariableOf(provider);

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
  for (const name of new Set([...BUILT_IN.keys(), ...CLOUDS, ...Object.keys(settings.providers)])) {
    const given = settings.providers[name];
    const read = () => providerOf(name, given ?? {}, env, `${sourceOf(name)}: providers.${name}`);
    // A cloud's variables may well be set for another program, and be of no use here.
    const provider = isCloud(name) && !given ? attempt(read) : read();
    if (provider) providers.set(name, provider);
  }
  return providers;
}

function providerOf(name: string, given: ProviderSettings, env: Environment, where: string): Provider | undefined {
  checkValues(given, where);
  // A provider that has a cloud's name and a URL of its own may be any server.
  const isBuiltIn = BUILT_IN.has(name) || (isCloud(name) && !given.baseUrl && !given.file);
  const type = given.type ?? (isBuiltIn ? (name as ServerType) : given.file ? "gguf" : "openai-compatible");
  if (type === "gguf") {
    if (!given.file) throw misuse(`${where}.file is missing. Give the path of a GGUF file.`);
    return { ...given, name, type, file: given.file };
  }
  if (isCloud(type)) {
    const variables = variablesOf(type, env);
    // A cloud refuses a request that signs in twice.
    const merged = over(given, given.apiKey ? { ...variables, headers: {} } : variables);
    return { ...merged, ...cloudAddress(type, merged, where), name, type };
  }

  const standard = BUILT_IN.get(type)?.baseUrl ?? BUILT_IN.get(name)?.baseUrl;
  // Only the provider of that name gets a vendor's variables, so another server never receives a key by accident.
  const variables = variablesOf(BUILT_IN.has(name) ? name : "", env);
  const baseUrl = withVersion(given.baseUrl ?? variables.baseUrl, standard);
  if (!baseUrl) throw misuse(`${where}.baseUrl is missing. Give the server's URL, such as http://127.0.0.1:8080/v1.`);
  const merged = over(given, variables);
  checkValues(merged, `${name}'s variables`);
  const keyVariable = keyVariableOf(name);
  const isChosen = Boolean(!keyVariable || given.apiKey || given.baseUrl || env[keyVariable]?.trim());
  const canSignIn = merged.apiKey || merged.headers?.authorization || merged.headers?.["x-api-key"];
  return canSignIn || given.baseUrl || !keyVariable
    ? { ...merged, name, type, baseUrl, isIncidental: !isChosen, isImplied: Object.keys(given).length === 0 }
    : undefined;
}

const VENDORS = /(^|\.)(anthropic|openai|googleapis|amazonaws|azure)\.com$/;

/** A key that comes with a gateway's URL is for that gateway, so it never goes to a vendor that the settings name. */
function over(given: ProviderSettings, variables: FromVariables): ProviderSettings & FromVariables {
  const [ours, theirs] = [given.baseUrl, variables.baseUrl].map((url) => url && new URL(url).hostname);
  const isForGateway = ours && theirs && VENDORS.test(ours) && !VENDORS.test(theirs);
  const usable = isForGateway ? { ...variables, apiKey: undefined, headers: {} } : variables;
  return { ...usable, ...given, headers: { ...usable.headers, ...given.headers } };
}

function checkValues({ price, models = {}, headers = {} }: ProviderSettings, where: string): void {
  const prices = [
    [where, price] as const,
    ...Object.entries(models).map(([id, each]) => [`${where}.models.${id}`, each.price] as const),
  ];
  for (const [settingPath, each] of prices) {
    if (each && (each.input === undefined || each.output === undefined))
      throw misuse(`${settingPath}.price must have both input and output, such as { input: 3, output: 15 }.`);
  }
  const odd = Object.keys(headers).find((name) => !/^[\w.-]+$/.test(name));
  if (odd) throw misuse(`${where}: "${oneLine(odd, 60)}" cannot name a header. Use letters, digits and hyphens.`);
}

function cloudAddress(
  type: Cloud,
  { baseUrl, region, project, apiKey }: ProviderSettings,
  where: string,
): { baseUrl: string; region?: string } {
  const missing = (key: string) => misuse(`${where}.${key} is missing. Give it, or set ${CLOUD_NEEDS[type]}.`);
  switch (type) {
    case "bedrock":
      if (!region && !(baseUrl && apiKey)) throw missing("region");
      return { baseUrl: baseUrl ?? `https://bedrock-runtime.${region}.amazonaws.com` };
    case "vertex": {
      if (!project && !apiKey) throw missing("project");
      const standard = `https://${region && region !== "global" ? `${region}-` : ""}aiplatform.googleapis.com/v1`;
      return { baseUrl: withVersion(baseUrl, standard) ?? standard, region: region ?? "global" };
    }
    case "azure":
      if (!baseUrl) throw missing("baseUrl");
      return { baseUrl: azureUrl(baseUrl) };
  }
}

/** Azure's portal shows the resource's address, or the whole URL of one request. */
function azureUrl(given: string): string {
  const { origin, pathname } = new URL(given);
  const path = pathname.replace(
    /^\/$|\/openai(\/deployments\/.*|(\/v1)?(\/responses|\/chat\/completions)?)$/,
    "/openai/v1",
  );
  return origin + path;
}

/** A bare host gets the path that its API is served under, such as `/v1`. */
function withVersion(given: string | undefined, standard: string | undefined): string | undefined {
  if (!given || !standard) return given ?? standard;
  return new URL(given).pathname === "/" ? given + new URL(standard).pathname : given;
}

/** The provider's values, with those of one of its models over them. */
export const withModel = (provider: Provider, id: string): Provider => ({
  ...provider,
  ...provider.models?.[id.toLowerCase()],
});

export function builtInSize(provider: string, size: Size): string | undefined {
  const id = BUILT_IN.get(provider)?.sizes?.[size];
  return id && `${provider}/${id}`;
}

export const defaultModel = (providers: ReadonlyMap<string, Provider>): string | undefined =>
  [...providers.values()]
    .toSorted((a, b) => Number(a.isIncidental ?? false) - Number(b.isIncidental ?? false))
    .map(({ name }) => builtInSize(name, "medium"))
    .find(Boolean);
