// A client's connection to Temporal. No call takes more than a few seconds, and each failure says what to do.
import { FlotillaError, refusal } from "../../protocol/index.ts";
import { oneLine } from "../../text/index.ts";
import { messageOf } from "../../util/index.ts";
import type { Settings, SettingsRequest } from "../settings/index.ts";
import { loadSdk } from "./runtime.ts";
import type { Client, Connection, ConnectionOptions } from "./sdk.ts";
import { type WorkerInfo, workerIn } from "./workers.ts";
import { NAMES, type WorkflowControls, type WorkflowInput } from "./workflow/messages.ts";

const CONNECT_MS = 3000;
const CALL_MS = 8000;
/** A worker polls anew every minute, and Temporal goes on listing one that has died. */
const POLLER_LIFE_MS = 75_000;
/** A worker whose slots are full polls only this kind of queue. */
const WORKFLOW_TASKS = 1;
const CHANNEL = { "grpc.max_reconnect_backoff_ms": 2000, "grpc.enable_http_proxy": 0 };

export interface TemporalTarget {
  connectionOptions: ConnectionOptions & { address: string };
  namespace: string;
  queue: string;
}

/** The setting wins over Temporal's own variables and file. */
function temporalTargetOf({ home, env }: SettingsRequest, { address, queue }: Settings["workers"]): TemporalTarget {
  const { loadClientConnectConfig } = loadSdk(home, "envconfig");
  // An empty key would turn TLS on.
  const overrideEnvVars = Object.fromEntries(Object.entries(env).filter(([, value]) => value?.trim()));
  try {
    const { connectionOptions: given, namespace = "default" } = loadClientConnectConfig({ overrideEnvVars });
    return { connectionOptions: { ...given, address: address ?? given.address ?? "localhost:7233" }, namespace, queue };
  } catch (error) {
    throw refusal(
      `Temporal's own settings cannot be read: ${oneLine(messageOf(error), 300)}. Check the TEMPORAL_ variables.`,
    );
  }
}

export function temporalError({ connectionOptions, namespace }: TemporalTarget, error: unknown): FlotillaError {
  if (error instanceof FlotillaError) return error;
  const whole = messageOf(error instanceof Error && error.cause ? error.cause : error);
  // The worker's own client is written in Rust, and prints its errors as nested structures.
  const said = oneLine(/^tonic::.*message: "([^"]+)"/s.exec(whole)?.[1] ?? whole, 200).replace(/\.$/, "");
  const at = `Temporal at ${connectionOptions.address}`;
  if (/namespace.*not found/i.test(said))
    return refusal(`${at} has no namespace ${oneLine(namespace, 100)}. Create it, or correct TEMPORAL_NAMESPACE.`);
  if (/permission|authenticat|unauthorized/i.test(said))
    return refusal(`${at} refused the credentials. Check TEMPORAL_API_KEY, or the client's certificate.`);
  return refusal(
    `${at} cannot be reached (${said}). Start it, as with temporal server start-dev, or check workers.address and the TEMPORAL_TLS variables.`,
  );
}

export interface WorkflowStatus {
  /** As Temporal names it, such as `RUNNING`. */
  name: string;
  queue: string;
  /** Why workers have last given runs back. */
  failures: string[];
}

export class Temporal {
  readonly target: TemporalTarget;
  readonly #home: string;
  #connected?: Promise<{ connection: Connection; client: Client }>;

  constructor(request: SettingsRequest, settings: Settings["workers"]) {
    this.target = temporalTargetOf(request, settings);
    this.#home = request.home;
  }

  async workers(name: string = this.target.queue): Promise<WorkerInfo[]> {
    const { namespace } = this.target;
    const request = { namespace, taskQueue: { name }, taskQueueType: WORKFLOW_TASKS };
    const { pollers = [] } = (await this.#call((client) => client.workflowService.describeTaskQueue(request))) ?? {};
    return pollers
      .filter(({ lastAccessTime }) => Date.now() - Number(lastAccessTime?.seconds) * 1000 < POLLER_LIFE_MS)
      .flatMap(({ identity }) => workerIn(identity) ?? []);
  }

  /** Starting twice starts once. */
  async start(workflowId: string, input: WorkflowInput): Promise<void> {
    const options = { workflowId, taskQueue: this.target.queue, workflowIdConflictPolicy: "USE_EXISTING" } as const;
    await this.#call(({ workflow }) => workflow.start(NAMES.workflow, { ...options, args: [input] }));
  }

  /** It does nothing to a workflow that has ended. */
  async signal(workflowId: string, controls: WorkflowControls): Promise<void> {
    await this.#call(({ workflow }) => workflow.getHandle(workflowId).signal(NAMES.signal, controls));
  }

  /** Undefined if Temporal does not know it. */
  async statusOf(workflowId: string): Promise<WorkflowStatus | undefined> {
    const found = await this.#call(({ workflow }) => workflow.getHandle(workflowId).describe());
    const failures = (found?.raw.pendingActivities ?? []).flatMap(({ lastFailure }) =>
      lastFailure?.applicationFailureInfo?.type === "FlotillaError" ? oneLine(lastFailure.message ?? "", 600) : [],
    );
    return found && { name: found.status.name, queue: found.taskQueue, failures };
  }

  async close(): Promise<void> {
    await this.#connected?.then(({ connection }) => connection.close()).catch(() => {});
  }

  async #call<Result>(call: (client: Client) => Promise<Result>): Promise<Result | undefined> {
    try {
      this.#connected ??= this.#connect();
      const { client } = await this.#connected.catch((error: unknown) => {
        this.#connected = undefined;
        throw error;
      });
      return await client.withDeadline(Date.now() + CALL_MS, () => call(client));
    } catch (error) {
      if (error instanceof Error && error.name === "WorkflowNotFoundError") return undefined;
      throw temporalError(this.target, error);
    }
  }

  async #connect(): Promise<{ connection: Connection; client: Client }> {
    const { connectionOptions, namespace } = this.target;
    const { Connection, Client } = loadSdk(this.#home, "client");
    const connection = await Connection.connect({
      ...connectionOptions,
      connectTimeout: CONNECT_MS,
      channelArgs: CHANNEL,
    });
    return { connection, client: new Client({ connection, namespace }) };
  }
}
