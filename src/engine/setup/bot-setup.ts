// What a Telegram bot needs of this machine: its settings, network access, and a state file that only it may use.

import { existsSync, mkdirSync, readFileSync } from "node:fs";
import type { Agent } from "node:http";
import { join } from "node:path";
import { refusal } from "../../protocol/index.ts";
import { ModelRegistry } from "../agents/index.ts";
import { bodyOf, describeNetworkError, keepAliveAgentFor, send } from "../network/index.ts";
import { replacePrivately, tryLock } from "../os/index.ts";
import type { OpenOptions } from "../session/index.ts";
import { homeOf, loadSettings, saveSettings, settingsRequestOf } from "../settings/index.ts";

export interface BotSettings {
  token?: string;
  apiRoot: string;
  allowUsers: number[];
  /** Set if requests go through a proxy. */
  agent?: Agent;
  warnings: string[];
  /** Throws unless a session could be opened. */
  checkModel(): Promise<void>;
}

export async function botSettings(options: OpenOptions): Promise<BotSettings> {
  const request = settingsRequestOf(options);
  const configuration = loadSettings(request);
  const { token, apiRoot = "https://api.telegram.org", allowUsers = [] } = configuration.settings.telegram;
  return {
    token: token ?? (request.env.TELEGRAM_BOT_TOKEN?.trim() || undefined),
    apiRoot,
    allowUsers,
    agent: await keepAliveAgentFor(new URL(apiRoot)),
    warnings: [...configuration.warnings, ...configuration.untrusted],
    checkModel: async () => new ModelRegistry(configuration).check({ choices: options.choices ?? {} }),
  };
}

/** Returns the file. */
export const saveBotToken = (options: OpenOptions, token: string): string =>
  saveSettings(homeOf(options), [{ path: ["telegram", "token"], value: token }]);

export function claimBotFile(
  options: OpenOptions,
  botId: number,
): { path: string; read(): string | undefined; write(text: string): void; release(): void } {
  const folder = join(homeOf(options), "telegram");
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const release = tryLock(join(folder, `${botId}.lock`));
  if (!release) throw refusal("This bot is already running in another flotilla telegram. Stop that one first.");
  const path = join(folder, `${botId}.json`);
  return {
    path,
    read: () => (existsSync(path) ? readFileSync(path, "utf8") : undefined),
    write: (text) => replacePrivately(path, text),
    release,
  };
}

export async function download(url: URL, maxBytes: number, signal: AbortSignal): Promise<Buffer> {
  try {
    const response = await send({ url, headers: {} }, signal);
    const body = await bodyOf(response, maxBytes);
    if (response.statusCode === 200) return body;
    throw refusal(`${url.host} answered HTTP ${response.statusCode}.`);
  } catch (error) {
    throw describeNetworkError(error, url, "Send it again.");
  }
}
