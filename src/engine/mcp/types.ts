// What goes in and out of this folder. It is kept apart, so that the library's declarations never reach the SDK's.

export interface LinkSetup {
  cwd: string;
  env: NodeJS.ProcessEnv;
  startTimeout: number;
  callTimeout: number;
  warn(text: string): void;
}

/** What the tools of all servers may take together. */
export interface Room {
  tools: number;
  /** By `weightOf`. */
  weight: number;
  /** A tool that could never run takes none. */
  isDenied(name: string): boolean;
}

export interface McpTool {
  server: string;
  spec: { name: string; description: string; inputSchema: Record<string, unknown> };
  /** The server's own word, which no permission rests on. */
  saysItOnlyReads: boolean;
  call(input: Record<string, unknown>, signal: AbortSignal): Promise<McpResult>;
}

export interface McpResult {
  ok: boolean;
  text: string;
}
