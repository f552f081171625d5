// Whether a session could be opened here and get an answer, check by check.

import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { SIZES } from "../../protocol/index.ts";
import { counted, firstFew, formatCount, formatDuration } from "../../text/index.ts";
import { attempt, messageOf } from "../../util/index.ts";
import { ModelRegistry, NoModelError } from "../agents/index.ts";
import { type ErrorClass, probeModel } from "../models/index.ts";
import { NO_PANES, paneBackendIn } from "../panes/index.ts";
import type { OpenOptions } from "../session/index.ts";
import {
  type Configuration,
  type FileNote,
  filesWithKeys,
  findSkills,
  hasWorkers,
  loadSettings,
  reviewFolder,
  type SettingsRequest,
  settingsRequestOf,
  splitModelName,
  userHomeOf,
  withModel,
} from "../settings/index.ts";
import { SANDBOX_SUMMARY, sandboxOf } from "../workspace/index.ts";

export interface Check {
  name: string;
  /** Flotilla works in spite of a `warning`. */
  status: "ok" | "warning" | "problem";
  text: string;
  remedy?: string;
}

const REMEDIES: Record<ErrorClass, string> = {
  credential: "Run flotilla setup to store another key.",
  credit: "Add credit at the provider, or run flotilla setup to choose another.",
  "rate-limit": "Try again in a minute.",
  transient: "Start the server, or check its baseUrl, the network and HTTPS_PROXY.",
  "bad-reply": "Try again, and look at the server's log if it stays so.",
  refusal: "Try again, or choose another model.",
  overflow: "Give the server a larger context.",
  invalid: "Correct the model or its provider in the settings, or run flotilla setup.",
};
const MAX_SKILLS_NAMED = 40;
const SLOW_MACHINE = "Free some memory, or run flotilla setup to choose a smaller model.";

export async function* checkConfiguration(options: OpenOptions): AsyncGenerator<Check> {
  let request: SettingsRequest;
  let configuration: Configuration;
  try {
    request = settingsRequestOf(options);
    configuration = loadSettings(request);
  } catch (error) {
    const remedy = "Correct that, and run this again to check the keys and the model.";
    yield { name: "Settings", status: "problem", text: messageOf(error), remedy };
    return;
  }
  yield* checkSettings(configuration);
  yield* checkKeyFiles(request);
  yield* checkImports(request, configuration);
  yield checkTrust(request);
  yield await checkSandbox(request, configuration);
  yield await checkPanes(request);
  yield* checkModels(configuration, options);
  if (hasWorkers(configuration.settings)) yield* checkWorkers(request, configuration, options);
}

async function* checkWorkers(request: SettingsRequest, configuration: Configuration, { choices = {} }: OpenOptions) {
  const { checkCluster } = await import("../cluster/index.ts");
  const model = attempt(() => new ModelRegistry(configuration).ofSession({ choices }));
  yield* checkCluster(request, configuration.settings.workers, model?.name);
}

function checkSettings({ origins, warnings }: Configuration): Check[] {
  const name = "Settings";
  return [
    { name, status: "ok", text: [...new Set(origins.values())].join(", ") || "the defaults" },
    ...warnings.map((text): Check => ({ name, status: "warning", text })),
  ];
}

const unsupportedFiles = ({ cwd, env }: SettingsRequest): FileNote[] =>
  [
    ...["CLAUDE.local.md", ".claude/rules"].map((name) => join(cwd, name)),
    ...[".claude/CLAUDE.md", ".claude/rules", ".claude/plugins", ".claude.json"].map((name) =>
      join(userHomeOf(env), name),
    ),
  ].flatMap((file) => (existsSync(file) ? { file, text: "is not loaded (docs/switching.md)", isProblem: false } : []));

function checkImports(request: SettingsRequest, { settings: { imports }, importNotes }: Configuration): Check[] {
  const { skills, notes } = findSkills({ ...request, userHome: userHomeOf(request.env), imports });
  const lines = (name: string, all: readonly FileNote[]) =>
    all.map(
      ({ file, text, isProblem }): Check => ({ name, status: isProblem ? "warning" : "ok", text: `${file} ${text}` }),
    );
  const names = `${skills.length} with command files: ${firstFew(
    skills.map(({ name }) => name),
    MAX_SKILLS_NAMED,
  )}`;
  return [
    ...(imports ? [] : [{ name: "Imports", status: "ok", text: "switched off" } as const]),
    // The problems are among the warnings about settings.
    ...lines(
      "Imports",
      importNotes.filter(({ isProblem }) => !isProblem),
    ),
    ...lines("Imports", imports ? unsupportedFiles(request) : []),
    ...(skills.length > 0 ? [{ name: "Skills", status: "ok", text: names } as const] : []),
    ...lines("Skills", notes),
  ];
}

async function checkSandbox(request: SettingsRequest, configuration: Configuration): Promise<Check> {
  const name = "Sandbox";
  const unavailable = await sandboxOf(request, configuration).whyUnavailable();
  if (!unavailable) return { name, status: "ok", text: `works: in mode auto, ${SANDBOX_SUMMARY}` };
  const { reason, remedy } = unavailable;
  return { name, status: remedy ? "warning" : "ok", text: `none, so commands ask: ${reason}`, remedy };
}

async function checkPanes({ env }: SettingsRequest): Promise<Check> {
  const [name, backend] = ["Panes", paneBackendIn(env)];
  if (!backend) return { name, status: "ok", text: `none, so teammates run detached: ${NO_PANES}` };
  return backend.check().then(
    () => ({ name, status: "ok", text: backend.name }),
    (error) => ({ name, status: "warning", text: messageOf(error), remedy: "Until then, teammates run detached." }),
  );
}

function checkKeyFiles(request: SettingsRequest): Check[] {
  const name = "Keys";
  const files = filesWithKeys(request);
  if (files.length === 0) return [{ name, status: "ok", text: "none is stored in a file" }];
  return files.map((file) =>
    statSync(file).mode & 0o077
      ? {
          name,
          status: "problem",
          text: `${file} holds a key and is open to other users`,
          remedy: `Run chmod 600 ${file}`,
        }
      : { name, status: "ok", text: `only you can read ${file}` },
  );
}

function checkTrust(request: SettingsRequest): Check {
  const name = "Trust";
  const review = reviewFolder(request);
  if (!review) return { name, status: "ok", text: "nothing in this folder needs it" };
  const settings = `${counted(review.settings.length, "setting")} of this folder`;
  if (review.status === "trusted") return { name, status: "ok", text: `given to ${settings}` };
  const remedy = "Read the files that they are in, and run flotilla trust if you agree with them.";
  return { name, status: "warning", text: `not given to ${settings}, which Flotilla ignores`, remedy };
}

async function* checkModels(configuration: Configuration, { choices = {} }: OpenOptions): AsyncGenerator<Check> {
  const name = "Model";
  const registry = new ModelRegistry(configuration);
  try {
    registry.check({ choices });
  } catch (error) {
    const text = error instanceof NoModelError ? "none is configured" : messageOf(error);
    yield {
      name,
      status: "problem",
      text,
      remedy: "Run flotilla setup to choose one: a key, a local server, or a small open model on this machine.",
    };
    return;
  }
  const model = registry.ofSession({ choices });
  const startedAt = Date.now();
  const failure = await probeModel(model);
  const { provider, id } = splitModelName(model.name);
  const given = configuration.providers.get(provider);
  const { type, contextWindow } = given ? withModel(given, id) : {};
  const remedies = type === "gguf" ? { ...REMEDIES, transient: SLOW_MACHINE } : REMEDIES;
  yield failure
    ? { name, status: "problem", text: `${model.name}: ${failure.cause}`, remedy: remedies[failure.class] }
    : { name, status: "ok", text: `${model.name} answered in ${formatDuration(Date.now() - startedAt)}` };

  if (!failure) await model.measure?.(new AbortController().signal);
  const tokens = `${formatCount(model.contextWindow)} tokens`;
  yield model.warning
    ? { name: "Context", status: "warning", text: model.warning }
    : !contextWindow && type === "openai-compatible"
      ? {
          name: "Context",
          status: "warning",
          text: `${tokens} are assumed`,
          remedy: `Set providers.${provider}.contextWindow to the server's, or run flotilla setup.`,
        }
      : { name: "Context", status: "ok", text: tokens };

  const sizes = SIZES.map((size) => ({ size, ...registry.resolve(size, { choices }) }));
  const isUnset = sizes.every(({ warning }) => warning);
  const text = isUnset
    ? "all run on the session's model"
    : sizes.map((each) => `${each.size}: ${each.model.name}`).join(", ");
  yield { name: "Sizes", status: "ok", text };
  for (const size of SIZES) {
    const named = configuration.settings.models[size] ?? [];
    if (named.length === 0 || named.some((each) => registry.find(each))) continue;
    const remedy = "Give its provider a key, or name another model.";
    yield { name: "Sizes", status: "warning", text: `no model in models.${size} is configured`, remedy };
  }
}
