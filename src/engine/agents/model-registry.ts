// Which model a name or a size stands for.
import { isDeepStrictEqual } from "node:util";
import type { LanguageModelV3 } from "@ai-sdk/provider";
import { boundModel, type FleetState, FlotillaError, misuse, refusal, SIZES, type Size } from "../../protocol/index.ts";
import { oneLine } from "../../text/index.ts";
import { keywordIn } from "../../util/index.ts";
import { localModel } from "../local-model/index.ts";
import { adoptModel, connectModel, type Model, type ModelLimits } from "../models/index.ts";
import {
  budgetOf,
  builtInSize,
  type Configuration,
  defaultModel,
  KEY_VARIABLES,
  type Provider,
  splitModelName,
  variableFor,
  withModel,
} from "../settings/index.ts";

/** What a session has chosen, and the model that has answered it. */
type ModelSelection = Pick<FleetState, "choices" | "model">;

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

export class ModelRegistry {
  readonly own?: Model;
  /** The budget is that of the opening. Models and providers are those of the latest settings. */
  readonly #atOpening: Configuration;
  #configuration: Configuration;
  readonly #models = new Map<string, Model>();

  constructor(configuration: Configuration, own?: OwnModel) {
    if (own && typeof own.model?.provider !== "string")
      throw misuse("The model must be provider/id, an AI SDK model, or { model } with one.");
    this.#atOpening = configuration;
    this.#configuration = configuration;
    this.own = own && adoptModel(own.model, own);
    if (this.own) this.#models.set(this.own.name, this.own);
  }

  get providers(): ReadonlyMap<string, Provider> {
    return this.#configuration.providers;
  }

  /** A model whose provider has changed is connected anew. Throws if the session would be left without a model. */
  update(latest: Configuration, selection: ModelSelection): void {
    if (!boundModel(selection)) new ModelRegistry(latest).check(selection);
    for (const [name, model] of this.#models) {
      const [before, now] = [this.#configuration, latest].map(({ providers }) =>
        providers.get(splitModelName(name).provider),
      );
      if (model !== this.own && now && !isDeepStrictEqual(before, now)) this.#models.delete(name);
    }
    this.#configuration = latest;
  }

  /** The user has acted, and may have done so because a model is back. */
  tryAgain(): void {
    for (const { limiter } of this.#models.values()) limiter.tryAgain(this.#atOpening.settings.subagents.outageTimeout);
  }

  /** Undefined unless its provider is configured. */
  find(name: string): Model | undefined {
    const { provider, id } = splitModelName(name);
    const given = this.providers.get(provider);
    const key = `${provider}/${id}`;
    if (given && id && !this.#models.has(key)) {
      const endpoint = withModel(given, id);
      const { home } = this.#configuration;
      this.#models.set(
        key,
        endpoint.type === "gguf" ? localModel(key, { ...endpoint, home }) : connectModel(endpoint, id),
      );
    }
    return given || key === this.own?.name ? this.#models.get(key) : undefined;
  }

  /** A run that is on a model keeps it, also if its provider has been removed since. */
  inUse(name: string): Model {
    return this.#models.get(name) ?? this.get(name);
  }

  get(name: string): Model {
    const model = this.find(name);
    if (model) return model;
    const variable = variableFor(splitModelName(name).provider);
    const known = [...this.providers.keys()].join(", ");
    const way = variable
      ? `Set ${variable}`
      : `Name it as provider/id, with one of the configured providers (${known})`;
    throw refusal(`The model ${oneLine(name, 100)} is not configured. ${way}.`);
  }

  ofSession(selection: ModelSelection): Model {
    const name = boundModel(selection) ?? this.#configuration.settings.model ?? defaultModel(this.providers);
    if (name) return this.inUse(name);
    throw new NoModelError();
  }

  /** The first of the `fallback` setting that has not been tried, and on which the budget can be kept. */
  fallback(tried: readonly string[], { choices }: ModelSelection): Model | undefined {
    const needsPrice = budgetOf(this.#atOpening, choices).usd !== null;
    return this.#configuration.settings.fallback
      .flatMap((name) => this.find(name) ?? [])
      .find((model) => !tried.includes(model.name) && (model.costOf || !needsPrice));
  }

  /** The session's model, then the others that the settings name or a configured provider has built in. */
  known(selection: ModelSelection): { model: Model; sizes: Size[] }[] {
    const { settings, providers } = this.#configuration;
    const namesOf = (size: Size) => [
      ...(settings.models[size] ?? []),
      ...[...providers.keys()].flatMap((provider) => builtInSize(provider, size) ?? []),
    ];
    const named = [
      settings.model,
      ...settings.fallback,
      ...SIZES.flatMap(namesOf),
      ...Object.values(settings.agents).map(({ model }) => model),
    ];
    const models = new Set([this.ofSession(selection), ...named.flatMap((name) => this.find(name ?? "") ?? [])]);
    return [...models].map((model) => ({
      model,
      sizes: SIZES.filter((size) => namesOf(size).some((name) => this.find(name) === model)),
    }));
  }

  /** Throws unless a session can run on these choices. */
  check(selection: ModelSelection): void {
    const { model } = selection;
    const { provider } = splitModelName(model ?? "");
    if (model && model === boundModel(selection) && model !== this.own?.name && !this.providers.has(provider)) {
      const way = variableFor(provider)
        ? `Set ${variableFor(provider)}`
        : `Put providers.${provider} back in the settings`;
      throw refusal(
        `This session runs on ${oneLine(model, 100)}, whose provider is no longer configured. ${way}, or send the conversation to another model with --model provider/id. In the web app and on Telegram, that is /model provider/id.`,
      );
    }
    checkPriced(this.get(this.ofSession(selection).name), budgetOf(this.#atOpening, selection.choices).usd);
  }

  /** What `wanted`, a size or a name, comes to. What is not configured falls back to the session's model, aloud. */
  resolve(wanted: string, selection: ModelSelection): { model: Model; warning?: string } {
    const size = keywordIn(SIZES, wanted);
    const session = this.ofSession(selection);
    const standard =
      size && session !== this.own ? builtInSize(splitModelName(session.name).provider, size) : undefined;
    const candidates = size ? [...(this.#configuration.settings.models[size] ?? []), standard ?? ""] : [wanted];
    const model = candidates.map((name) => this.find(name)).find(Boolean);
    if (model) return { model };
    const missing = size ? `No ${size} model is configured` : `The model ${oneLine(wanted, 100)} is not configured`;
    return { model: session, warning: `${missing}, so it runs on the session's model, ${session.name}.` };
  }
}

export function checkPriced(model: Model, usdBudget: number | null): void {
  if (usdBudget === null || model.costOf) return;
  const way = "Give its provider a price, such as price: { input: 3, output: 15 }, or use a token budget";
  throw refusal(`A USD budget cannot be kept on ${model.name}, whose price is not known. ${way}.`);
}
