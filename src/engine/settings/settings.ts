import { homedir } from "node:os";
import type { Budget, DelegationMode, Effort, Size } from "../../protocol/index.ts";
import type { Rules } from "../policy/index.ts";

export const PROVIDER_TYPES = [
  "openai-compatible",
  "anthropic",
  "openai",
  "google",
  "openrouter",
  "ollama",
  "bedrock",
  "vertex",
  "azure",
  "gguf",
] as const;

export const SEARCH_PROVIDERS = ["searxng", "tavily", "brave", "exa"] as const;

export interface ModelSettings {
  contextWindow?: number;
  maxOutputTokens?: number;
  maxRequests?: number;
  /** USD per million tokens. `cached` is for input that is read from the provider's cache. */
  price?: { input: number; output: number; cached?: number };
}

export interface ProviderSettings extends ModelSettings {
  type?: (typeof PROVIDER_TYPES)[number];
  baseUrl?: string;
  apiKey?: string;
  /** The model of a `gguf` provider. */
  file?: string;
  headers?: Record<string, string>;
  /** Of `bedrock` and `vertex`. */
  region?: string;
  /** Of `vertex`. */
  project?: string;
  /** By id. These override the provider's own values. */
  models?: Record<string, ModelSettings>;
}

/** As in .mcp.json: a `command`, or a `type` and a `url`. */
export interface McpServerSettings {
  type?: "stdio" | "http" | "streamable-http" | "sse";
  command?: string;
  args?: string[];
  env?: Record<string, string>;
  /** Where the command starts, from the workspace. */
  cwd?: string;
  url?: string;
  headers?: Record<string, string>;
  disabled?: boolean;
}

export const HOOK_EVENTS = [
  "PreToolUse",
  "PostToolUse",
  "UserPromptSubmit",
  "SessionStart",
  "Stop",
  "SubagentStop",
] as const;
export type HookEvent = (typeof HOOK_EVENTS)[number];

export interface Hook {
  event: HookEvent;
  matcher?: string;
  /** Rules, one of which must cover the call. */
  onlyIf?: string[];
  command: string;
  timeoutMs: number;
  /** Nothing waits for it, and what it says is not read. */
  isAsync?: boolean;
  /** Its `CLAUDE_PROJECT_DIR`, unless that is the workspace. */
  projectFolder?: string;
}

/** Durations are in milliseconds here, and text such as `5m` in a file. */
export interface Settings {
  model?: string;
  providers: Record<string, ProviderSettings>;
  models: Partial<Record<Size, string[]>>;
  fallback: string[];
  agents: Record<string, { model?: string; effort?: Effort }>;
  effort?: Effort;
  subagents: {
    enabled: boolean;
    maxConcurrent: number | "auto";
    mode: DelegationMode;
    maxBackground: number;
    maxPerTurn: number;
    maxFailures: number;
    maxDepth: number;
    maxSteps: number;
    timeout: number;
    inactivityTimeout: number;
    outageTimeout: number;
  };
  questions: { personTimeout: number; agentTimeout: number };
  budget: Budget;
  /** `importedAllow` comes only from other programs' files. */
  permissions: Rules;
  hooks: Hook[];
  /** Whether other programs' files are read. */
  imports: boolean;
  /** `setup` is a command, and `copy` holds globs of ignored files. */
  worktree: { setup?: string; copy: string[] };
  /** `address` is Temporal's, and `store` is a folder or `s3://bucket/prefix`. */
  workers: { address?: string; queue: string; store?: string; lostAfter: number };
  search: { provider?: (typeof SEARCH_PROVIDERS)[number]; baseUrl?: string; apiKey?: string };
  github: { baseUrl?: string; token?: string };
  /** Private hosts that `fetch_url` may reach. */
  fetch: { allowHosts?: string[] };
  telegram: { token?: string; apiRoot?: string; allowUsers?: number[] };
  mcpServers: Record<string, McpServerSettings>;
  mcp: { startTimeout: number; callTimeout: number };
}

/** Settings as a file holds them. */
export interface SettingsInput
  extends Partial<
    Pick<
      Settings,
      "model" | "providers" | "models" | "fallback" | "agents" | "effort" | "search" | "github" | "fetch" | "mcpServers"
    >
  > {
  subagents?: Partial<Omit<Settings["subagents"], "timeout" | "inactivityTimeout" | "outageTimeout">> & {
    timeout?: string;
    inactivityTimeout?: string;
    outageTimeout?: string;
  };
  questions?: { personTimeout?: string; agentTimeout?: string };
  mcp?: { startTimeout?: string; callTimeout?: string };
  budget?: Partial<Budget>;
  permissions?: Partial<Pick<Rules, "mode" | "allow" | "ask" | "deny" | "sandbox">>;
  hooks?: Partial<
    Record<HookEvent, { matcher?: string; hooks: { type: "command"; command: string; timeout?: number }[] }[]>
  >;
  imports?: boolean;
  worktree?: Partial<Settings["worktree"]>;
  workers?: Partial<Omit<Settings["workers"], "lostAfter">> & { lostAfter?: string };
}

export type Environment = Readonly<Record<string, string | undefined>>;

export const userHomeOf = (env: Environment): string => env.HOME || homedir();

export const hasWorkers = ({ workers: { address, store } }: Settings): boolean => Boolean(address ?? store);

const MINUTE = 60_000;

export const defaultSettings = (): Settings => ({
  providers: Object.create(null),
  models: {},
  fallback: [],
  agents: Object.create(null),
  subagents: {
    enabled: true,
    maxConcurrent: "auto",
    mode: "auto",
    maxBackground: 8,
    maxPerTurn: 48,
    maxFailures: 3,
    maxDepth: 1,
    maxSteps: 100,
    timeout: 32 * MINUTE,
    inactivityTimeout: 5 * MINUTE,
    outageTimeout: 15 * MINUTE,
  },
  questions: { personTimeout: 10 * MINUTE, agentTimeout: 5 * MINUTE },
  budget: { tokens: null, usd: null },
  permissions: { mode: "auto", allow: [], importedAllow: [], ask: [], deny: [], sandbox: true },
  hooks: [],
  imports: true,
  worktree: { copy: [] },
  workers: { queue: "flotilla", lostAfter: 30_000 },
  search: {},
  github: {},
  fetch: {},
  telegram: {},
  mcpServers: Object.create(null),
  mcp: { startTimeout: 30_000, callTimeout: 5 * MINUTE },
});
