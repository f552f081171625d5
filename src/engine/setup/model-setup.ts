// What choosing a model takes: where providers are, whether they answer, and storing the choice.
import { messageOf } from "../../util/index.ts";
import { LocalInstaller } from "../local-model/index.ts";
import {
  connectModel,
  type Endpoint,
  inspectServer,
  type LocalServer,
  ModelError,
  type ProbeFailure,
  probeModel,
} from "../models/index.ts";
import type { OpenOptions } from "../session/index.ts";
import {
  apiKeyField,
  builtInSize,
  type Configuration,
  configuredProviders,
  defaultModel,
  keyVariableOf,
  loadSettings,
  type ProviderSettings,
  type SettingsRequest,
  saveSettings,
  settingsRequestOf,
  splitModelName,
  userSettingsPath,
} from "../settings/index.ts";

const OLLAMA_PORT = 11434;

interface KeyedModel {
  /** `provider/id` */
  model: string;
  endpoint: Endpoint;
}

export interface ModelChoice {
  model: string;
  provider: Pick<ProviderSettings, "type" | "baseUrl" | "apiKey" | "file" | "contextWindow" | "maxRequests">;
}

/** It has `server` if the models were listed, and otherwise `cause`. */
export interface ServerReply {
  endpoint: Endpoint;
  server?: LocalServer;
  cause?: string;
  needsKey?: boolean;
}

export const isKey = (text: string): boolean => apiKeyField.read(text) !== undefined;

export class ModelSetup {
  readonly #request: SettingsRequest;
  readonly #configuration: Configuration;
  readonly #chosen?: string;

  constructor(options: OpenOptions) {
    this.#chosen = options.choices?.model;
    this.#request = settingsRequestOf(options);
    this.#configuration = loadSettings(this.#request);
  }

  /** The one that a new session would have. */
  get model(): string | undefined {
    const { settings, providers } = this.#configuration;
    const name = this.#chosen ?? settings.model ?? defaultModel(providers);
    return name && providers.has(splitModelName(name).provider) ? name : undefined;
  }

  get installer(): LocalInstaller {
    return new LocalInstaller(this.#request);
  }

  hasKey(provider: string): boolean {
    return Boolean(this.#configuration.providers.get(provider)?.apiKey);
  }

  /** The settings' model stays if it is this provider's. */
  withKey(provider: string, apiKey: string): KeyedModel {
    const { settings } = this.#configuration;
    const providers = { [provider]: { ...settings.providers[provider], apiKey } };
    const endpoint = configuredProviders({ ...settings, providers }, this.#request.env, () => "").get(provider);
    const isOwn = splitModelName(settings.model ?? "").provider === provider;
    const model = isOwn ? settings.model : builtInSize(provider, "medium");
    if (!endpoint || endpoint.type === "gguf" || !model) throw new Error(`${provider} is not a built-in provider`);
    return { model, endpoint };
  }

  probe({ model, endpoint }: KeyedModel, signal: AbortSignal): Promise<ProbeFailure | undefined> {
    return probeModel(connectModel(endpoint, splitModelName(model).id), signal);
  }

  /** Each is where the settings say, or else on its usual port. */
  usualServers(): Endpoint[] {
    const { settings } = this.#configuration;
    const usual = {
      ollama: ollamaUrl(this.#request.env.OLLAMA_HOST),
      lmstudio: "http://127.0.0.1:1234/v1",
      llamacpp: "http://127.0.0.1:8080/v1",
    };
    return Object.entries(usual).map(([name, baseUrl]) => {
      const endpoint: Endpoint = {
        name,
        type: "openai-compatible",
        baseUrl,
        ...this.#servers().find((each) => each.name === name),
      };
      return settings.providers[name]?.baseUrl ? endpoint : { ...endpoint, baseUrl };
    });
  }

  /** Undefined if it is no URL. A new server gets a new name, so that it never inherits another's key. */
  serverAt(typed: string): Endpoint | undefined {
    const baseUrl = baseUrlOf(typed);
    if (!baseUrl) return undefined;
    const { providers } = this.#configuration;
    const known = this.#servers().find((each) => each.baseUrl === baseUrl && !keyVariableOf(each.name));
    let name = "local";
    for (let count = 2; providers.has(name); count++) name = `local${count}`;
    return known ?? { name, type: "openai-compatible", baseUrl };
  }

  #servers(): Endpoint[] {
    return [...this.#configuration.providers.values()].filter((each) => each.type !== "gguf");
  }

  inspect(endpoint: Endpoint, signal: AbortSignal): Promise<ServerReply> {
    return inspectServer(endpoint, signal).then(
      (server) => ({ endpoint, server }),
      (error) => ({
        endpoint,
        cause: messageOf(error),
        needsKey: error instanceof ModelError && error.class === "credential",
      }),
    );
  }

  /** Returns the file. A value that the settings already resolve to is left as written, since it may be a `${NAME}`. */
  save({ model, provider }: ModelChoice): string {
    const name = splitModelName(model).provider;
    const { settings, origins } = this.#configuration;
    const written: Record<string, unknown> = { ...settings.providers[name] };
    const isWritten = (key: string, value: unknown) =>
      written[key] === value && origins.get(`providers.${name}.${key}`) === userSettingsPath(this.#request.home);
    const changes = Object.entries(provider).flatMap(([key, value]) =>
      value === undefined || isWritten(key, value) ? [] : { path: ["providers", name, key], value },
    );
    return saveSettings(this.#request.home, [{ path: ["model"], value: model }, ...changes]);
  }

  /** The file whose `model` overrides the user's, if one does. */
  get overruledBy(): string | undefined {
    const origin = this.#configuration.origins.get("model");
    return origin === userSettingsPath(this.#request.home) ? undefined : origin;
  }
}

const hasScheme = (text: string): boolean => text.includes("://");

/** Takes `host:port`, a base URL, or the URL of one of its routes. */
function baseUrlOf(typed: string): string | undefined {
  const text = hasScheme(typed) ? typed : `http://${typed}`;
  if (!/^https?:/i.test(text) || !URL.canParse(text)) return undefined;
  const { origin, pathname } = new URL(text);
  return origin + (pathname.replace(/(\/chat\/completions|\/models)?\/*$/, "") || "/v1");
}

/** `OLLAMA_HOST` may leave out the host or the port, or name the address that the server listens on. */
function ollamaUrl(variable = ""): string {
  const host = variable.trim().replace(/(?<=^|\/\/)(0\.0\.0\.0|\[::\])|^(?=:|$)/, "127.0.0.1");
  const address = hasScheme(host) || /:\d+(\/|$)/.test(host) ? host : host.replace(/\/|$/, `:${OLLAMA_PORT}$&`);
  return baseUrlOf(address) ?? ollamaUrl();
}
