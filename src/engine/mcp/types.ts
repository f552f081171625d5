// This folder's public types. They are separate so that the library's declarations do not import the SDK's.

export interface ConnectionOptions {
  cwd: string;
  env: NodeJS.ProcessEnv;
  startTimeout: number;
  callTimeout: number;
  warn(text: string): void;
}

/** Limits on the tools of all servers together. */
export interface ToolLimits {
  tools: number;
  /** By `weightOf`. */
  weight: number;
  /** A denied tool does not count toward the limits. */
  isDenied(name: string): boolean;
}

export interface McpTool {
  server: string;
  spec: { name: string; description: string; inputSchema: Record<string, unknown> };
  /** The server's `readOnlyHint`. It is not trusted for permissions. */
  readOnlyHint: boolean;
  call(input: Record<string, unknown>, signal: AbortSignal): Promise<McpResult>;
}

export interface McpResult {
  ok: boolean;
  text: string;
  /** In base64. */
  images?: string[];
}
