// What choosing a model takes: where providers are, whether they answer, and storing the choice.
import { refusal } from "../../protocol/index.ts";
import { isSecretHeader, messageOf } from "../../util/index.ts";
import { LocalInstaller } from "../local-model/index.ts";
import {
  connectModel,
  type Endpoint,
  inspectModel,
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
  isOwnServer,
  keyVariableOf,
  loadSettings,
  type ProviderSettings,
  reportedWindow,
  type SettingChange,
  type SettingsRequest,
  saveSettings,
  settingsRequestOf,
  splitModelName,
  userSettingsPath,
  withModel,
} from "../settings/index.ts";
import { baseUrlOf, namesVariable, ollamaUrl, shownUrl } from "./server-address.ts";

interface KeyedModel {
  /** `provider/id` */
  model: string;
  endpoint: Endpoint;
}

export interface ModelChoice {
  model: string;
  provider: Pick<ProviderSettings, "type" | "baseUrl" | "apiKey" | "file" | "contextWindow" | "maxRequests">;
  /** What a local server says of the model's context and of its own slots. Values that the user has set stay. */
  reported?: Pick<ProviderSettings, "contextWindow" | "maxRequests">;
}

/** It has a `choice` unless the model cannot call tools. */
export interface ModelTrial {
  choice?: ModelChoice;
  failure?: ProbeFailure;
}

/** It has `server` if the models were listed, and otherwise `cause`. */
export interface ServerReply {
  endpoint: Endpoint;
  server?: LocalServer;
  cause?: string;
  needsKey?: boolean;
}

export const isKey = (text: string): boolean => apiKeyField.read(text) !== undefined && !namesVariable(text);

/** The choice of one of a server's models, with its context as far as the server's list tells it. */
export const choiceOf = (
  { name, type, baseUrl, apiKey, slots, models }: LocalServer,
  id: string,
  contextWindow: number | undefined = models.find((model) => model.id === id)?.contextWindow,
): ModelChoice => ({
  model: `${name}/${id}`,
  provider: { type, baseUrl, apiKey },
  reported: { contextWindow, maxRequests: slots },
});

export class ModelSetup {
  readonly #request: SettingsRequest;
  #configuration: Configuration;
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

  /** The settings' model stays if it is this provider's. With no key given, it has the one that the provider has already. */
  withKey(provider: string, apiKey?: string): KeyedModel {
    const { settings } = this.#configuration;
    const providers = { [provider]: { ...settings.providers[provider], ...(apiKey && { apiKey }) } };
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

  /** The servers that the user's own file defines, and no other file has a say in. */
  savedServers(): Endpoint[] {
    const { settings, providers, origins } = this.#configuration;
    const isSaved = (name: string) =>
      name in settings.providers &&
      [...origins.keys()].every((key) => !key.startsWith(`providers.${name}.`) || this.#isInUserFile(key));
    return [...providers.values()].filter(isOwnServer).filter(({ name }) => isSaved(name));
  }

  /** The usual servers, and then the other saved ones. */
  knownServers(): Endpoint[] {
    const usual = this.usualServers();
    return [...usual, ...this.savedServers().filter(({ name }) => !usual.some((each) => each.name === name))];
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

  /** Has the server load the model and answer one short request, which can take minutes. */
  async tryModel(server: LocalServer, id: string, signal: AbortSignal): Promise<ModelTrial> {
    const { lacksTools, contextWindow } = await inspectModel(server, id, signal);
    if (lacksTools) return {};
    const choice = choiceOf(server, id, contextWindow);
    const failure = await this.probe({ model: choice.model, endpoint: server }, signal);
    if (failure || contextWindow) return { choice, failure };
    // LM Studio tells a model's context only once a request has had it loaded.
    const { server: loaded = server } = await this.inspect(server, signal);
    return { choice: choiceOf(loaded, id) };
  }

  /** Returns the file. */
  save({ model, provider, reported = {} }: ModelChoice): string {
    const { provider: name } = splitModelName(model);
    const { maxRequests } = reported;
    // A model's own context would go over the one that the user has set for all of the server's models.
    const contextWindow = this.#configuration.settings.providers[name]?.contextWindow
      ? undefined
      : reported.contextWindow;
    return this.#write([
      { path: ["model"], value: model },
      ...this.#changesTo(name, provider),
      ...(maxRequests ? [{ path: ["providers", name, "maxRequests"], value: maxRequests, isReported: true }] : []),
      ...(contextWindow ? [reportedWindow(model, contextWindow)] : []),
    ]);
  }

  /** The context size that the settings give a model, and the setting that gives it. */
  contextOf(model: string): { tokens?: number; setting: string } {
    const { provider: name, id } = splitModelName(model);
    const provider = this.#configuration.providers.get(name);
    const isShared = provider?.contextWindow && !provider.models?.[id.toLowerCase()]?.contextWindow;
    return {
      tokens: provider && withModel(provider, id).contextWindow,
      setting: `providers.${name}${isShared ? "" : `.models.${id}`}.contextWindow`,
    };
  }

  /**
   * A saved server as an edit would leave it, or undefined if `typed` is no URL. Without an `apiKey`, the saved one
   * stays only while the address does. Null removes it.
   */
  editedServer(saved: Endpoint, typed: string, apiKey?: string | null): Endpoint | undefined {
    const baseUrl = baseUrlOf(typed);
    if (!baseUrl) return undefined;
    if (baseUrl === baseUrlOf(shownUrl(saved.baseUrl)))
      return apiKey === undefined ? saved : { ...saved, apiKey: apiKey ?? undefined };
    if (Object.keys(saved.headers ?? {}).some(isSecretHeader))
      throw refusal(
        `This server has a key among its headers, which must not go to another address. Change providers.${saved.name} in ${userSettingsPath(this.#request.home)}.`,
      );
    // Whether it is Ollama is learnt from its replies.
    return { ...saved, type: "openai-compatible", baseUrl, apiKey: apiKey ?? undefined };
  }

  saveServer({ name, type, baseUrl, apiKey }: Endpoint): void {
    const before = this.#configuration.providers.get(name);
    // A key whose variable is not set is in the file all the same.
    const dropsKey = !apiKey && (before?.apiKey || before?.baseUrl !== baseUrl);
    this.#write([
      ...this.#changesTo(name, { type, baseUrl, apiKey }),
      ...(dropsKey ? [{ path: ["providers", name, "apiKey"], value: null }] : []),
    ]);
  }

  /** The default model goes with its server. */
  removeServer(name: string): void {
    const { model = "" } = this.#configuration.settings;
    const hasDefault = splitModelName(model).provider === name && this.#isInUserFile("model");
    const paths = [["providers", name], ...(hasDefault ? [["model"]] : [])];
    this.#write(paths.map((path) => ({ path, value: null })));
  }

  /** The file whose `model` overrides the user's, if one does. */
  get overruledBy(): string | undefined {
    return this.#isInUserFile("model") ? undefined : this.#configuration.origins.get("model");
  }

  /** A value that the settings already resolve to is left as written, since it may be a `${NAME}`. */
  #changesTo(name: string, values: ModelChoice["provider"]): SettingChange[] {
    const written: Record<string, unknown> = { ...this.#configuration.settings.providers[name] };
    const isWritten = (key: string, value: unknown) =>
      written[key] === value && this.#isInUserFile(`providers.${name}.${key}`);
    return Object.entries(values).flatMap(([key, value]) =>
      value === undefined || isWritten(key, value) ? [] : { path: ["providers", name, key], value },
    );
  }

  #isInUserFile(setting: string): boolean {
    return this.#configuration.origins.get(setting) === userSettingsPath(this.#request.home);
  }

  #write(changes: readonly SettingChange[]): string {
    const file = saveSettings(this.#request.home, changes);
    this.#configuration = loadSettings(this.#request);
    return file;
  }
}
