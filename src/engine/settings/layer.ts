// Reads one source of settings into a flat list of checked entries.

import { statSync } from "node:fs";
import { parse } from "yaml";
import { DELEGATION_MODES, EFFORTS, misuse, PERMISSION_MODES } from "../../protocol/index.ts";
import { didYouMean, oneLine } from "../../text/index.ts";
import { messageOf } from "../../util/index.ts";
import { readText } from "../os/index.ts";
import type { Entry, Source } from "./entry.ts";
import * as field from "./fields.ts";
import { readHooks } from "./hooks.ts";
import { readServers } from "./mcp-servers.ts";
import { type Environment, PROVIDER_TYPES, SEARCH_PROVIDERS } from "./settings.ts";

/** The key `*` stands for any name that the user picks. */
type Section = ReadonlyMap<string, Section | field.Field>;

const section = (keys: Record<string, Section | field.Field>): Section => new Map(Object.entries(keys));
const count = field.wholeNumber(1);
const models = field.listOf(field.modelName);
const filePath: field.Field<string> = {
  accepts: "a file's path",
  read: (value) => (typeof value === "string" ? value.trim() : undefined),
};
const effort = field.keyword(EFFORTS);

const modelKeys = {
  contextWindow: field.wholeNumber(1024),
  maxOutputTokens: field.wholeNumber(16),
  maxRequests: count,
  price: section({ input: field.price, output: field.price, cached: field.price }),
};

const SCHEMA = section({
  model: field.modelName,
  providers: section({
    "*": section({
      type: field.keyword(PROVIDER_TYPES),
      baseUrl: field.url,
      apiKey: field.apiKey,
      file: filePath,
      headers: section({ "*": field.headerValue }),
      region: field.cloudName,
      project: field.cloudName,
      ...modelKeys,
      models: section({ "*": section(modelKeys) }),
    }),
  }),
  models: section({ large: models, medium: models, small: models }),
  fallback: models,
  agents: section({ "*": section({ model: field.modelOrSize, effort }) }),
  effort,
  subagents: section({
    enabled: field.boolean,
    maxConcurrent: field.orKeyword(count, "auto", "auto"),
    mode: field.keyword(DELEGATION_MODES),
    maxBackground: count,
    maxPerTurn: count,
    maxFailures: count,
    maxDepth: field.wholeNumber(0),
    maxSteps: count,
    timeout: field.duration,
    inactivityTimeout: field.duration,
    outageTimeout: field.duration,
  }),
  questions: section({ personTimeout: field.duration, agentTimeout: field.duration }),
  budget: section({ tokens: field.tokenBudget, usd: field.usdBudget }),
  permissions: section({
    mode: field.keyword(PERMISSION_MODES),
    allow: field.listOf(field.rule),
    ask: field.listOf(field.rule),
    deny: field.listOf(field.rule),
    sandbox: field.boolean,
  }),
  worktree: section({ setup: field.command, copy: field.listOf(field.innerGlob) }),
  workers: section({ address: field.hostAndPort, queue: field.queue, store: field.store, lostAfter: field.duration }),
  search: section({ provider: field.keyword(SEARCH_PROVIDERS), baseUrl: field.url, apiKey: field.apiKey }),
  github: section({ baseUrl: field.url, token: field.apiKey }),
  fetch: section({ allowHosts: field.listOf(field.host) }),
  telegram: section({ token: field.apiKey, apiRoot: field.url, allowUsers: field.listOf(field.userId) }),
  imports: field.boolean,
  // Each of these two has a reader of its own.
  hooks: section({}),
  mcpServers: section({}),
  mcp: section({ startTimeout: field.duration, callTimeout: field.duration }),
});

const VARIABLES = { SUBAGENTS_ENABLED: "enabled", SUBAGENTS_MAX_CONCURRENT: "maxConcurrent", SUBAGENTS_MODE: "mode" };
const VARIABLE = /\$\{\w+\}/;

export const readObject = (settings: unknown, source: Source): Entry[] => walk(SCHEMA, settings, [], source);

export const readEnvironment = (env: Environment, warn: Source["warn"]): Entry[] =>
  Object.entries(VARIABLES).flatMap(([name, key]) =>
    readObject({ subagents: { [key]: env[name] } }, { name, env, warn }),
  );

/** A file that does not exist is empty. */
export function readFile(source: Source): Entry[] {
  const { name: path } = source;
  let settings: unknown;
  try {
    if (!statSync(path, { throwIfNoEntry: false })) return [];
    settings = parse(readText(path), { merge: true, logLevel: "error" });
  } catch (error) {
    // The parser's later lines quote the file, and the file may hold a key.
    const hint = /[{[].*[^"']\$\{/.test(messageOf(error)) ? ` Inside { } or [ ], put a variable in quotes.` : "";
    throw misuse(`${path} cannot be read as YAML: ${oneLine(messageOf(error).replace(/:?\n.*/s, ""))}.${hint}`);
  }
  return readObject(settings, source);
}

function walk(schema: Section | field.Field, given: unknown, path: string[], source: Source): Entry[] {
  // Rules add up, so each is an entry, and is trusted or left out by itself.
  if (path[0] === "permissions" && path.length === 2 && Array.isArray(given) && given.length > 1) {
    return given.flatMap((rule) => walk(schema, [rule], path, source));
  }
  const where = `${source.name}: ${path.join(".") || "the settings"}`;
  if (path[0] === "hooks" && given)
    return readHooks(given, {
      name: source.name,
      skip: (why) => source.warn(`${where} has one that is ignored: ${why}.`),
    });
  const value = expand(given, where, source);
  if (value === null || value === undefined || (typeof value === "string" && !value.trim())) return [];
  if (path[0] === "mcpServers") return readServers(value, source);
  if ("read" in schema) {
    const awaitsVariable = !source.env && VARIABLE.test(JSON.stringify(value));
    return [
      {
        path,
        value: awaitsVariable ? value : field.readField(schema, value, where),
        source: source.name,
        awaitsVariable,
      },
    ];
  }

  const keys = [...schema.keys()];
  if (typeof value !== "object" || Array.isArray(value)) {
    const contents = schema.has("*") ? "names, each with its own settings" : `keys (${keys.join(", ")})`;
    throw misuse(`${where} must hold ${contents}, written as "key: value" and indented with spaces.`);
  }
  return Object.entries(value).flatMap(([written, inner]) => {
    const key = schema.has("*") ? written.trim().toLowerCase() : keys.find((known) => fold(known) === fold(written));
    const next = key && (schema.get("*") ?? schema.get(key));
    if (key && next) return walk(next, inner, [...path, key], source);
    const name = oneLine([...path, written].join("."), 80);
    source.warn(`${source.name}: ${name} is not a setting, and is ignored.${didYouMean(written, keys)}`);
    return [];
  });
}

const fold = (key: string): string => key.toLowerCase().replace(/[\s_-]/g, "");

function expand(value: unknown, where: string, source: Source): unknown {
  if (Array.isArray(value)) return value.map((item) => (typeof item === "string" ? expand(item, where, source) : item));
  const { env } = source;
  if (typeof value !== "string" || !env) return value;
  const unset = [...value.matchAll(/\$\{(\w+)\}/g)].find(([, name = ""]) => !env[name]?.trim());
  if (!unset) return value.replace(/\$\{(\w+)\}/g, (_, name: string) => env[name] ?? "");
  // Left out, a deny rule would permit what it is there to forbid.
  if (/permissions\.(deny|ask)$/.test(where))
    throw misuse(`${where} has a rule that needs the variable ${unset[1]}, which is not set.`);
  source.warn(`${where} has a value that is ignored, because the variable ${unset[1]} is not set.`);
  return null;
}
