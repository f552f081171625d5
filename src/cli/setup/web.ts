// Choosing a model from the web app.
import {
  choiceOf,
  type Endpoint,
  type ModelChoice,
  ModelSetup,
  type OpenOptions,
  shownUrl,
} from "../../engine/index.ts";
import { misuse, refusal } from "../../protocol/index.ts";
import { HttpError, type ModelChooser, type SetupStatus } from "../../surfaces/web/index.ts";
import { oneLine } from "../../text/index.ts";
import {
  adviceOn,
  editProblem,
  keyIn,
  keyProblem,
  lacksTools,
  NOT_A_KEY,
  NOT_A_URL,
  noAnswer,
  PROVIDERS,
  titleOf,
  unusableServer,
} from "./shared.ts";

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
      saved: models.savedServers().map((server) => ({ ...listingOf(server), hasKey: Boolean(server.apiKey) })),
    };
  }

  function save(choice: ModelChoice): SetupStatus {
    const models = current();
    models.save(choice);
    const saved = status();
    const overruled =
      saved.model === choice.model ? undefined : `A flag or a file sets ${saved.model}, which goes over it.`;
    return { ...saved, advice: overruled ?? adviceOn(models, choice) };
  }

  /** Several servers may share a URL, and `name` then tells which is meant. */
  function endpointAt(url: string, key?: string, name?: string): Endpoint {
    const models = current();
    const known = [...models.usualServers(), ...models.savedServers()].filter(
      ({ baseUrl }) => shownUrl(baseUrl) === url,
    );
    const endpoint = known.find((each) => each.name === name) ?? known[0] ?? models.serverAt(url);
    if (!endpoint) throw misuse(NOT_A_URL);
    return key ? { ...endpoint, apiKey: checkedKey(key) } : endpoint;
  }

  function savedServer(name: string): Endpoint {
    const saved = current()
      .savedServers()
      .find((each) => each.name === name);
    if (saved) return saved;
    throw new HttpError(
      "not-found",
      `${oneLine(name, 100)} is not among the saved servers. Reload the page to see them.`,
    );
  }

  return {
    status,
    async useKey({ provider, key, saveUnchecked }, signal) {
      const { label } = PROVIDERS.find(({ value }) => value === provider) ?? {};
      if (!label) throw misuse(`The provider must be one of ${PROVIDERS.map(({ value }) => value).join(", ")}.`);
      const [models, apiKey] = [current(), key?.trim() ? checkedKey(key) : undefined];
      if (!apiKey && !models.hasKey(provider)) throw misuse(`Paste your ${label} key first.`);
      const keyed = models.withKey(provider, apiKey);
      const failure = saveUnchecked ? undefined : await models.probe(keyed, signal);
      if (failure) throw new HttpError("key-failed", noAnswer(keyed.model, failure.cause));
      return save({ model: keyed.model, provider: { apiKey } });
    },
    async findServers({ url, key, name }, signal) {
      const models = current();
      const endpoints = url === undefined ? models.usualServers() : [endpointAt(url, key, name)];
      const replies = await Promise.all(endpoints.map((endpoint) => models.inspect(endpoint, signal)));
      return {
        servers: replies.map(({ endpoint, server, cause, needsKey }) => ({
          ...listingOf(endpoint),
          models: server?.models ?? [],
          problem: cause,
          needsKey,
          isKeyRefused: needsKey && Boolean(endpoint.apiKey),
        })),
      };
    },
    async useServer({ url, model, key, name, saveUnchecked }, signal) {
      const models = current();
      const { endpoint, server, cause, needsKey } = await models.inspect(endpointAt(url, key, name), signal);
      const locked = () => refusal(`${keyProblem(endpoint)} Enter its URL and its key under "Use a local server".`);
      if (!server) throw needsKey ? locked() : refusal(unusableServer(cause));
      if (!server.models.some(({ id }) => id === model))
        throw refusal(`The server has no model called ${oneLine(model, 100)}. Look for its models again.`);
      if (saveUnchecked) return save(choiceOf(server, model));
      const { choice, failure } = await models.tryModel(server, model, signal);
      if (!choice) throw refusal(lacksTools(model));
      if (failure?.class === "credential") throw locked();
      if (failure) throw new HttpError("key-failed", noAnswer(model, failure.cause));
      if (signal.aborted) throw refusal("The choice was cancelled, so it is not saved.");
      return save(choice);
    },
    async editServer(name, { url, key, saveUnchecked }, signal) {
      const [models, saved] = [current(), savedServer(name)];
      const edited = models.editedServer(saved, url, key === null ? null : key ? checkedKey(key) : undefined);
      if (!edited) throw misuse(NOT_A_URL);
      const reply = saveUnchecked ? undefined : await models.inspect(edited, signal);
      if (reply && !reply.server) throw new HttpError("key-failed", editProblem(saved, reply));
      current().saveServer(reply?.server ?? { ...edited, type: saved.type });
      const { model } = models;
      const isLost =
        model?.startsWith(`${name}/`) && reply?.server?.models.every(({ id }) => `${name}/${id}` !== model);
      return {
        ...status(),
        advice: isLost ? `The server does not list ${model}. Choose one of its models.` : undefined,
      };
    },
    removeServer(name) {
      current().removeServer(savedServer(name).name);
      return status();
    },
  };
}

const listingOf = (endpoint: Endpoint) => ({
  name: endpoint.name,
  label: titleOf(endpoint),
  url: shownUrl(endpoint.baseUrl),
});

function checkedKey(pasted: string): string {
  const key = keyIn(pasted);
  if (!key) throw misuse(NOT_A_KEY);
  return key;
}
