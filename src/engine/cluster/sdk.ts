// The parts of Temporal's SDK that Flotilla uses. It is installed on request, so its own types are not at hand.

export interface ConnectionOptions {
  address?: string;
  apiKey?: string;
}

export interface EnvConfigSdk {
  loadClientConnectConfig(options: { overrideEnvVars: NodeJS.ProcessEnv }): {
    connectionOptions: ConnectionOptions;
    namespace?: string;
  };
}

export interface WorkflowHandle {
  signal(name: string, value: unknown): Promise<void>;
  executeUpdate<Result>(name: string, options: { args: [unknown] }): Promise<Result>;
  describe(): Promise<{
    status: { name: string };
    taskQueue: string;
    raw: { pendingActivities?: { lastFailure?: { message?: string; applicationFailureInfo?: { type?: string } } }[] };
  }>;
}

export interface Client {
  workflow: {
    start(
      type: string,
      options: { workflowId: string; taskQueue: string; args: [unknown]; workflowIdConflictPolicy: "USE_EXISTING" },
    ): Promise<unknown>;
    getHandle(workflowId: string): WorkflowHandle;
  };
  withDeadline<Result>(deadline: number, call: () => Promise<Result>): Promise<Result>;
  workflowService: {
    describeTaskQueue(request: { namespace: string; taskQueue: { name: string }; taskQueueType: number }): Promise<{
      pollers: { identity: string; lastAccessTime?: { seconds: unknown } }[];
    }>;
  };
}

export interface Connection {
  close(): Promise<void>;
}

export interface ClientSdk {
  Connection: {
    connect(options: ConnectionOptions & { connectTimeout: number; channelArgs: object }): Promise<Connection>;
  };
  Client: new (options: { connection: Connection; namespace: string }) => Client;
}

export interface ActivityContext {
  info: { currentAttemptScheduledTimestampMs: number; heartbeatTimeoutMs?: number };
  client: Client;
  heartbeat(): void;
  cancellationSignal: AbortSignal;
  cancellationDetails?: { cancelRequested: boolean; workerShutdown: boolean; notFound: boolean; timedOut: boolean };
}

export interface ActivitySdk {
  Context: { current(): ActivityContext };
}

export interface WorkerSdk {
  Runtime: { install(options: { logger: unknown; shutdownSignals: []; telemetryOptions: object }): void };
  DefaultLogger: new (level: "WARN" | "ERROR", log: (entry: { message: string }) => void) => unknown;
  NativeConnection: { connect(options: ConnectionOptions): Promise<Connection> };
  Worker: { create(options: object): Promise<{ run(): Promise<void>; shutdown(): void }> };
}

export interface CancellationScope {
  run<Result>(work: () => Promise<Result>): Promise<Result>;
  cancel(): void;
}

export interface WorkflowSdk {
  proxyActivities<Name extends string, Input, Result>(options: object): Record<Name, (input: Input) => Promise<Result>>;
  defineSignal(name: string): unknown;
  defineUpdate(name: string): unknown;
  setHandler<Value>(of: unknown, handler: (value: Value) => unknown, options?: { validator(value: Value): void }): void;
  /** Resolves with false if the time runs out. */
  condition(holds: () => boolean, timeoutMs?: number): Promise<boolean>;
  continueAsNew(input: unknown): Promise<never>;
  workflowInfo(): { workflowId: string; historyLength: number };
  CancellationScope: new () => CancellationScope;
}
