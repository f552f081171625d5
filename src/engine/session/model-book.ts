// Which model a name or a size stands for.
import type { LanguageModelV3 } from "@ai-sdk/provider";
import {
  type Choices,
  FlotillaError,
  keywordIn,
  misuse,
  oneLine,
  refusal,
  SIZES,
  type Size,
} from "../../protocol/index.ts";
import { checkPriced } from "../fleet/index.ts";
import { localModel } from "../local-model/index.ts";
import {
  adoptModel,
  connectModel,
  LISTED_PROVIDERS,
  loadPriceList,
  type Model,
  type ModelLimits,
  type PriceList,
  providerOfSdkModel,
} from "../models/index.ts";
import {
  builtInSize,
  type Configuration,
  defaultModel,
  KEY_VARIABLES,
  keyVariableOf,
  splitModelName,
} from "../settings/index.ts";
import { budgetOf } from "./limits.ts";

/** A model that a program brings. */
export interface OwnModel extends ModelLimits {
  model: LanguageModelV3;
}

export class NoModelError extends FlotillaError {
  constructor() {
    super(
      "usage",
      [
        "No model is configured. Any of these will do:",
        "- run flotilla setup in a terminal, to paste a key, pick a local server, or download a small open model\n  that runs on this machine with no key;",
        `- set a key: ${KEY_VARIABLES.join(", ")};`,
        "- use a local server: --model ollama/<id>, or for LM Studio and llama.cpp set model and providers in",
        "  ~/.flotilla/config.yaml (docs/models.md).",
        "flotilla demo is a tour that needs no model.",
      ].join("\n"),
    );
  }
}

export class ModelBook {
  readonly own?: Model;
  readonly #configuration: Configuration;
  readonly #prices?: PriceList;
  readonly #models = new Map<string, Model>();

  static async open(configuration: Configuration, own?: OwnModel): Promise<ModelBook> {
    if (own && typeof own.model?.provider !== "string")
      throw misuse("The model must be provider/id, an AI SDK model, or { model } with one.");
    const types = [...configuration.providers.values()]
      .map(({ type }): string => type)
      .concat(own ? providerOfSdkModel(own.model) : []);
    return new ModelBook(
      configuration,
      types.some((type) => LISTED_PROVIDERS.includes(type)) ? await loadPriceList() : undefined,
      own,
    );
  }

  private constructor(configuration: Configuration, prices?: PriceList, own?: OwnModel) {
    this.#configuration = configuration;
    this.#prices = prices;
    this.own = own && adoptModel(own.model, own, prices);
    if (this.own) this.#models.set(this.own.name, this.own);
  }

  /** Undefined unless its provider is configured. */
  find(name: string): Model | undefined {
    const { provider, id } = splitModelName(name);
    const endpoint = this.#configuration.providers.get(provider);
    const key = `${provider}/${id}`;
    if (endpoint && id && !this.#models.has(key)) {
      const { home } = this.#configuration;
      const model =
        endpoint.type === "gguf" ? localModel(key, { ...endpoint, home }) : connectModel(endpoint, id, this.#prices);
      this.#models.set(key, model);
    }
    return this.#models.get(key);
  }

  get(name: string): Model {
    const model = this.find(name);
    if (model) return model;
    const { provider } = splitModelName(name);
    const variable = keyVariableOf(provider);
    const known = [...this.#configuration.providers.keys()].join(", ");
    const way = variable
      ? `Set ${variable}`
      : `Name it as provider/id, with one of the configured providers (${known})`;
    throw refusal(`The model ${oneLine(name, 100)} is not configured. ${way}.`);
  }

  ofSession(choices: Choices): Model {
    const { settings, providers } = this.#configuration;
    const name = choices.model ?? settings.model ?? defaultModel(providers);
    if (name) return this.get(name);
    throw new NoModelError();
  }

  /** The session's model, then the others that the settings name or a configured provider has built in. */
  known(choices: Choices): { model: Model; sizes: Size[] }[] {
    const { settings, providers } = this.#configuration;
    const namesOf = (size: Size) => [
      ...(settings.models[size] ?? []),
      ...[...providers.keys()].flatMap((provider) => builtInSize(provider, size) ?? []),
    ];
    const named = [
      settings.model,
      ...SIZES.flatMap(namesOf),
      ...Object.values(settings.agents).map(({ model }) => model),
    ];
    const models = new Set([this.ofSession(choices), ...named.flatMap((name) => this.find(name ?? "") ?? [])]);
    return [...models].map((model) => ({
      model,
      sizes: SIZES.filter((size) => namesOf(size).some((name) => this.find(name) === model)),
    }));
  }

  /** Throws unless a session can run on these choices. */
  check(choices: Choices): void {
    checkPriced(this.ofSession(choices), budgetOf(this.#configuration, choices).usd);
  }

  /** What `wanted`, a size or a name, comes to. What is not configured falls back to the session's model, aloud. */
  resolve(wanted: string, choices: Choices): { model: Model; warning?: string } {
    const size = keywordIn(SIZES, wanted);
    const session = this.ofSession(choices);
    const standard =
      size && session !== this.own ? builtInSize(splitModelName(session.name).provider, size) : undefined;
    const candidates = size ? [...(this.#configuration.settings.models[size] ?? []), standard ?? ""] : [wanted];
    const model = candidates.map((name) => this.find(name)).find(Boolean);
    if (model) return { model };
    const missing = size ? `No ${size} model is configured` : `The model ${oneLine(wanted, 100)} is not configured`;
    return { model: session, warning: `${missing}, so it runs on the session's model, ${session.name}.` };
  }
}
