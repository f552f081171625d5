// Reads `mcpServers`, from the settings or from .mcp.json. An entry stays as written until it is trusted and used.

import { statSync } from "node:fs";
import * as z from "zod";
import { oneLine } from "../../text/index.ts";
import { isRecord, messageOf } from "../../util/index.ts";
import { readText } from "../os/index.ts";
import { mcpServerName } from "../policy/index.ts";
import type { Entry, Source } from "./entry.ts";
import { describeJsonError } from "./json-error.ts";
import type { Environment, McpServerSettings } from "./settings.ts";

export type McpServer =
  | { name: string; type: "stdio"; command: string; args: string[]; env: Record<string, string>; cwd?: string }
  | { name: string; type: "http" | "sse"; url: string; headers: Record<string, string> };

const VARIABLE = /\$\{(\w+)(?::-([^}]*))?\}/g;
const SECRET_NAME = /(key|token|secret|password|authorization)$/i;

function shapeOfEntry() {
  const text = z.union([z.string(), z.number(), z.boolean()], "must be text").transform(String);
  const texts = z.record(z.string(), text, "must be a map of names to text");
  return z.object(
    {
      type: z
        .string("must be text")
        .toLowerCase()
        .pipe(z.enum(["stdio", "http", "streamable-http", "sse"], "must be stdio, http or sse"))
        .optional(),
      command: z.string("must be text, with its arguments in args").optional(),
      args: z.array(text, "must be a list").optional(),
      env: texts.optional(),
      cwd: z.string("must be a folder's path").optional(),
      url: z.string("must be text").optional(),
      headers: texts.optional(),
      disabled: z.boolean("must be true or false").optional(),
    },
    "must hold a command, or a type and a url",
  );
}

/** A file that does not exist is empty. One that cannot be read is too, with a warning: other programs own it as well. */
export function readMcpFile(source: Source): Entry[] {
  try {
    if (!statSync(source.name, { throwIfNoEntry: false })) return [];
    const file: unknown = JSON.parse(readText(source.name).trim() || "{}");
    if (!isRecord(file) || (Object.keys(file).length > 0 && !("mcpServers" in file)))
      throw new Error('it must have the form { "mcpServers": { … } }');
    return readServers(file.mcpServers ?? {}, source);
  } catch (error) {
    source.warn(`${source.name} is ignored: ${describeJsonError(error)}.`);
    return [];
  }
}

export function readServers(servers: unknown, source: Source): Entry[] {
  if (!isRecord(servers)) {
    source.warn(`${source.name}: mcpServers is ignored: it must hold names, each with its own settings.`);
    return [];
  }
  const entries = new Map<string, Entry>();
  for (const [written, given] of Object.entries(servers)) {
    const name = mcpServerName(written);
    const where = `${source.name}: mcpServers.${oneLine(written, 60)}`;
    try {
      if (!name) throw new Error("its name needs a letter from a to z, or a digit");
      if (entries.has(name)) throw new Error(`another server is already called ${name}`);
      const value = checked(given, (keys) => source.warn(`${where} has keys that are ignored: ${oneLine(keys)}.`));
      entries.set(name, { path: ["mcpServers", name], value, source: source.name, awaitsVariable: false });
    } catch (error) {
      source.warn(`${where} is ignored: ${messageOf(error)}.`);
    }
  }
  return [...entries.values()];
}

function checked(given: unknown, onUnknown: (keys: string) => void): McpServerSettings {
  const shape = shapeOfEntry();
  const { data, error } = shape.safeParse(given);
  if (!data) {
    const problems = error.issues.map(({ path, message }) => `${path.join(".") || "it"} ${message}`);
    throw new Error(oneLine(problems.join("; ")));
  }
  const { type = "stdio", command, args, env, cwd, url, headers, disabled } = data;
  if (disabled) return { disabled };
  if (type === "stdio" && !command?.trim())
    throw new Error(url ? 'a url needs "type": "http" or "sse"' : "it needs a command");
  if (type !== "stdio" && !url?.trim()) throw new Error("it needs a url");
  const server = type === "stdio" ? { type, command, args, env, cwd } : { type, url, headers };
  const unknown = Object.keys(given as object).filter(
    (key) => !(key in server) && !/^(disabled|description)$/.test(key),
  );
  if (unknown.length > 0) onUnknown(unknown.join(", "));
  return server;
}

/** With its variables filled in. Throws the cause if it cannot be used. */
export function resolveServer(name: string, server: McpServerSettings, env: Environment): McpServer {
  const fill = (text = "") =>
    text.replace(VARIABLE, (_, variable: string, fallback?: string) => {
      const value = Object.hasOwn(env, variable) && env[variable]?.trim() ? env[variable] : fallback;
      if (value === undefined) throw new Error(`the variable ${variable} is not set`);
      return value;
    });
  const fillEach = (map: Record<string, string> = {}) =>
    Object.fromEntries(Object.entries(map).map(([key, value]) => [key, fill(value)]));
  if (server.type === "stdio") {
    const args = (server.args ?? []).map(fill);
    return {
      name,
      type: "stdio",
      command: fill(server.command),
      args,
      env: fillEach(server.env),
      cwd: server.cwd && fill(server.cwd),
    };
  }
  const url = fill(server.url).trim();
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) throw new Error("its url must be an http or https URL");
  return { name, type: server.type === "sse" ? "sse" : "http", url, headers: fillEach(server.headers) };
}

/** All that the user would be trusting. A variable is shown by its name, and a key that is written out is not shown. */
export function describeServer({
  disabled,
  command,
  args = [],
  env = {},
  cwd,
  url,
  headers = {},
}: McpServerSettings): string {
  if (disabled) return "is switched off";
  const word = (text: string) => (/^[\w@%+=:,./${}-]+$/.test(text) ? text : JSON.stringify(text));
  const pairs = Object.entries({ ...env, ...headers }).map(
    ([name, value]) => `${word(name)}=${SECRET_NAME.test(name) && !value.includes("${") ? "(a key)" : word(value)}`,
  );
  const action = command
    ? `runs ${[command, ...args].map(word).join(" ")}${cwd ? ` in ${word(cwd)}` : ""}`
    : `connects to ${word(url ?? "")}`;
  return pairs.length > 0 ? `${action} (with ${pairs.join(" ")})` : action;
}
