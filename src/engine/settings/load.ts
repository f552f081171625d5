// Merges the sources of settings, in order of precedence.

import { existsSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { describeUntrusted } from "../../display/index.ts";
import { misuse } from "../../protocol/index.ts";
import { attempt, messageOf } from "../../util/index.ts";
import type { Entry, FileNote, Source } from "./entry.ts";
import { isSecretAt } from "./fields.ts";
import { readFolderRecord } from "./folder-record.ts";
import { type Imports, noImports, readImports } from "./imports/index.ts";
import { readEnvironment, readFile, readObject } from "./layer.ts";
import { type McpServer, readMcpFile, resolveServer } from "./mcp-servers.ts";
import { configuredProviders, type Provider, splitModelName } from "./providers.ts";
import { defaultSettings, type Environment, type Settings, type SettingsInput, userHomeOf } from "./settings.ts";
import { findSkills, grantOf, type Skill } from "./skill-files.ts";
import {
  type Baseline,
  fingerprintOf,
  needsTrust,
  reviewOf,
  type TrustReview,
  trustedAmong,
  USERS_OWN,
} from "./trust.ts";

export interface SettingsRequest {
  home: string;
  cwd: string;
  env: Environment;
  /** What `maxConcurrent: auto` comes to on this machine. */
  autoConcurrency: number;
  configFile?: string;
  overrides?: SettingsInput;
}

export interface Configuration {
  home: string;
  settings: Settings;
  providers: ReadonlyMap<string, Provider>;
  /** The MCP servers to start. */
  servers: McpServer[];
  /** Where each value that is not a default comes from, by dotted key. */
  origins: ReadonlyMap<string, string>;
  warnings: string[];
  /** Warnings about the settings that wait for the folder to be trusted. */
  untrusted: string[];
  /** What became of other programs' settings files, and the deny rules that they gave. */
  importNotes: FileNote[];
  importedDenials: string[];
}

export const userSettingsPath = (home: string): string => join(home, "config.yaml");
const projectSettingsPath = (cwd: string): string => join(cwd, ".flotilla", "config.yaml");

export function loadSettings(request: SettingsRequest): Configuration {
  const { home, cwd, env, configFile, overrides } = request;
  const warnings: string[] = [];
  const source = (name: string): Source => ({ name, env, warn: (text) => warnings.push(text) });
  if (configFile && !existsSync(configFile)) throw misuse(`--config: ${configFile} does not exist.`);

  const user = readFile(source(userSettingsPath(home)));
  const { harmless, privileged } = checkProjectTrust(request, user, warnings);
  const { trusted } = readFolderRecord(home, cwd);
  const ignored = privileged.every((entry) => trusted.includes(fingerprintOf(entry))) ? [] : privileged;
  const quietly = { ...source(projectSettingsPath(cwd)), warn: () => {} };
  // Servers are used exactly as the trust check saw them. The rest is read again, with variables expanded.
  const trustedEntries = () => [
    ...privileged.filter(isServer),
    ...(privileged.every(isServer) ? harmless : readFile(quietly).filter((entry) => !isServer(entry))),
  ];
  const project = ignored.length === 0 ? trustedEntries() : harmless;

  const entries = [
    ...user,
    ...project,
    ...(configFile ? readFile(source(configFile)) : []),
    ...readEnvironment(env, (text) => warnings.push(text)),
    ...readObject(overrides, source("the settings option")),
  ];
  const imports = importsUnder(entries, request);
  const accepted = [...trustedAmong(imports.user, home, USERS_OWN), ...trustedAmong(imports.project, home, cwd)];
  const merged = merge([...entries, ...imports.restrictions, ...accepted], env);
  warnings.push(...imports.notes.flatMap(({ file, text, isProblem }) => (isProblem ? `${file} ${text}.` : [])));
  // The user's own are named only once they have said yes to some, so that no script's output changes before.
  const hasAgreed = imports.user.length > 0 && readFolderRecord(home, USERS_OWN).trusted.length > 0;
  const waiting = [...imports.project, ...(hasAgreed ? imports.user : [])].filter((entry) => !accepted.includes(entry));
  return {
    ...merged,
    home,
    servers: serversOf(merged, env, warnings),
    warnings,
    untrusted: describeIgnored([...ignored, ...waiting]),
    importNotes: imports.notes,
    importedDenials: imports.restrictions.flatMap(({ value }) => value as string[]),
  };
}

/** A project that switches them off cannot drop the user's own restrictions with them. */
function importsUnder(entries: readonly Entry[], { cwd, env }: SettingsRequest): Imports {
  const isOffBy = (some: readonly Entry[]) => some.findLast(({ path }) => path[0] === "imports")?.value === false;
  if (!isOffBy(entries)) return readImports(cwd, userHomeOf(env));
  if (isOffBy(entries.filter(({ source }) => source !== projectSettingsPath(cwd)))) return noImports();
  const own = join(userHomeOf(env), ".claude", "settings.json");
  return {
    ...noImports(),
    restrictions: readImports(cwd, userHomeOf(env)).restrictions.filter(({ source }) => source === own),
  };
}

const describeIgnored = (ignored: readonly Entry[]): string[] =>
  [...new Set(ignored.map((entry) => entry.source))].map((file) => {
    const keys = new Set(ignored.flatMap((entry) => (entry.source === file ? entry.path.join(".") : [])));
    return describeUntrusted(file, [...keys].join(", ").replace("importedAllow", "allow"));
  });

const isServer = ({ path }: Entry): boolean => path[0] === "mcpServers";

function serversOf({ settings, origins }: Merged, env: Environment, warnings: string[]): McpServer[] {
  return Object.entries(settings.mcpServers).flatMap(([name, server]) => {
    try {
      return server.disabled ? [] : resolveServer(name, server, env);
    } catch (error) {
      warnings.push(`${origins.get(`mcpServers.${name}`)}: mcpServers.${name} is ignored: ${messageOf(error)}.`);
      return [];
    }
  });
}

/** Undefined if none of the project's settings needs trust. */
export function reviewFolder(request: SettingsRequest): TrustReview | undefined {
  const { home, cwd, env } = request;
  const user = readFile({ name: userSettingsPath(home), env, warn: () => {} });
  const { privileged } = checkProjectTrust(request, user, []);
  const { imports = true } = attempt(() => loadSettings(request).settings) ?? {};
  const imported = imports ? readImports(cwd, userHomeOf(env)) : noImports();
  const skills = findSkills({ home, cwd, userHome: userHomeOf(env), imports }).skills;
  const grantsOf = (owner: Skill["owner"]) =>
    skills.flatMap((skill) => (skill.owner === owner && grantOf(skill)) || []);
  return reviewOf(
    [...privileged, ...imported.project, ...grantsOf("project")],
    [...imported.user, ...grantsOf("user")],
    home,
    cwd,
  );
}

/** The user's own files in which a key is written out, and not named as a variable. */
export const filesWithKeys = ({ home, configFile }: SettingsRequest): string[] =>
  [...new Set([userSettingsPath(home), configFile ?? []].flat())].filter((name) =>
    readFile({ name, warn: () => {} }).some((entry) => isSecretAt(entry.path) && !entry.awaitsVariable),
  );

function checkProjectTrust(
  { home, cwd, env, autoConcurrency }: SettingsRequest,
  user: Entry[],
  warnings: string[],
): Record<"harmless" | "privileged", Entry[]> {
  const name = projectSettingsPath(cwd);
  const own = userSettingsPath(home);
  const servers = readMcpFile({ name: join(cwd, ".mcp.json"), warn: (text) => warnings.push(text) });
  // When the workspace is the home folder, the project's settings file is the user's own.
  if (!existsSync(name) || (existsSync(own) && realpathSync(own) === realpathSync(name))) {
    return { harmless: [], privileged: servers };
  }
  const { settings, providers } = merge(user, env);
  const baseline: Baseline = {
    valueAt(path) {
      const value = path.reduce<unknown>((parent, key) => (parent as Tree | undefined)?.[key], settings);
      return path.at(-1) === "maxConcurrent" && value === "auto" ? autoConcurrency : value;
    },
    isConfigured: (model) => providers.has(splitModelName(model).provider),
  };
  const entries = readFile({ name, warn: (text) => warnings.push(text) });
  const privileged = entries.filter((entry) => needsTrust(entry, baseline));
  return { harmless: entries.filter((entry) => !privileged.includes(entry)), privileged: [...servers, ...privileged] };
}

type Tree = Record<string, unknown>;
type Merged = Pick<Configuration, "settings" | "providers" | "origins">;

function merge(entries: readonly Entry[], env: Environment): Merged {
  const settings = defaultSettings();
  for (const { path, value } of entries) {
    // The schema has checked every path and value.
    let parent = settings as unknown as Tree;
    for (const key of path.slice(0, -1)) {
      parent[key] ??= Object.create(null);
      parent = parent[key] as Tree;
    }
    const key = path.at(-1) ?? "";
    // Rules add up, so that no later file can drop a deny rule.
    parent[key] =
      /^(permissions|hooks)$/.test(path[0] ?? "") && Array.isArray(value) ? [parent[key], value].flat() : value;
  }
  const sourceOf = (name: string) =>
    entries.findLast(({ path }) => path[0] === "providers" && path[1] === name)?.source ?? "";
  return {
    settings,
    providers: configuredProviders(settings, env, sourceOf),
    origins: new Map(entries.map(({ path, source }) => [path.join("."), source])),
  };
}
