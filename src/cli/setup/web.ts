// Choosing a model from the web app.
import { type Endpoint, inspectModel, type ModelChoice, ModelSetup, type OpenOptions } from "../../engine/index.ts";
import { misuse, refusal } from "../../protocol/index.ts";
import { HttpError, type ModelChooser, type SetupStatus } from "../../surfaces/web/index.ts";
import { oneLine } from "../../text/index.ts";
import { adviceOn, choiceOf, keyIn, lacksTools, NOT_A_KEY, NOT_A_URL, PROVIDERS, titleOf } from "./shared.ts";

export function modelChooser(options: OpenOptions): ModelChooser {
  // The settings may change under a server that runs for days.
  const current = () => new ModelSetup(options);

  function status(): SetupStatus {
    const models = current();
    return {
      model: models.model ?? null,
      providers: PROVIDERS.map(({ value, label, site }) => ({
        name: value,
        label,
        site,
        hasKey: models.hasKey(value),
      })),
      servers: models.usualServers().map(listingOf),
    };
  }

  function save(choice: ModelChoice, advice?: string): SetupStatus {
    current().save(choice);
    const saved = status();
    const overruled =
      saved.model === choice.model ? undefined : `A flag or a file sets ${saved.model}, which goes over it.`;
    return { ...saved, advice: overruled ?? advice };
  }

  function endpointAt(url: string, key?: string): Endpoint {
    const models = current();
    const endpoint = models.usualServers().find(({ baseUrl }) => baseUrl === url) ?? models.serverAt(url);
    if (!endpoint) throw misuse(NOT_A_URL);
    return key ? { ...endpoint, apiKey: checkedKey(key) } : endpoint;
  }

  return {
    status,
    async useKey({ provider, key, saveUnchecked }, signal) {
      if (!PROVIDERS.some(({ value }) => value === provider))
        throw misuse(`The provider must be one of ${PROVIDERS.map(({ value }) => value).join(", ")}.`);
      const [models, apiKey] = [current(), checkedKey(key)];
      const keyed = models.withKey(provider, apiKey);
      const failure = saveUnchecked ? undefined : await models.probe(keyed, signal);
      if (failure) throw new HttpError("key-failed", `${keyed.model} did not answer: ${failure.cause}.`);
      return save({ model: keyed.model, provider: { apiKey } });
    },
    async findServers({ url, key }, signal) {
      const models = current();
      const endpoints = url === undefined ? models.usualServers() : [endpointAt(url, key)];
      const replies = await Promise.all(endpoints.map((endpoint) => models.inspect(endpoint, signal)));
      return {
        servers: replies.map(({ endpoint, server, cause, needsKey }) => ({
          ...listingOf(endpoint),
          models: server?.models ?? [],
          problem: cause,
          needsKey,
        })),
      };
    },
    async useServer({ url, model, key }, signal) {
      const { server, cause } = await current().inspect(endpointAt(url, key), signal);
      if (!server) throw refusal(`The server cannot be used: ${cause}.`);
      if (!server.models.some(({ id }) => id === model))
        throw refusal(`The server has no model called ${oneLine(model, 100)}.`);
      const info = await inspectModel(server, model, signal);
      if (info.lacksTools) throw refusal(lacksTools(model));
      return save(choiceOf(server, model, info.contextWindow), adviceOn(server, info.contextWindow));
    },
  };
}

const listingOf = (endpoint: Endpoint) => ({ name: endpoint.name, label: titleOf(endpoint), url: endpoint.baseUrl });

function checkedKey(pasted: string): string {
  const key = keyIn(pasted);
  if (!key) throw misuse(NOT_A_KEY);
  return key;
}
