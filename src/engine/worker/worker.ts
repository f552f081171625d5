// `flotilla worker`: polls Temporal's queue until it is stopped.

import { misuse } from "../../protocol/index.ts";
import { counted, oneLine } from "../../text/index.ts";
import {
  type ActivityInput,
  describeThisWorker,
  hasSdk,
  identityOf,
  installSdk,
  loadSdk,
  NAMES,
  openStore,
  SDK_VERSION,
  Temporal,
  temporalError,
  tryStore,
  workflowBundle,
} from "../cluster/index.ts";
import { type OpenOptions, setupFor } from "../session/index.ts";
import { homeOf, type Location } from "../settings/index.ts";
import { runActivity } from "./activity.ts";
import { claimFolder } from "./folder.ts";
import type { Machine } from "./machine.ts";
import { RateLimits } from "./rate-limits.ts";
import { Workflows } from "./workflows.ts";

export interface WorkerOptions extends Pick<OpenOptions, "cwd" | "configFile" | "choices"> {
  slots?: number;
  /** Its runs are handed on at the end of their step. */
  stopping: AbortSignal;
  log(line: string): void;
}

const TEMPORAL_OPTIONS = {
  // Flotilla paces its own heartbeats, and Temporal's pacing would leave them little slack.
  maxHeartbeatThrottleInterval: "1s",
  // A workflow waits so long for the worker that has it in memory.
  stickyQueueScheduleToStartTimeout: "2s",
  maxCachedWorkflows: 50,
  maxConcurrentWorkflowTaskExecutions: 8,
};
const REPEAT_AFTER_MS = 60_000;

/** Returns what to tell the user. `onStart` is called if there is anything to do. */
export async function installWorkerSdk(
  location: Location,
  signal: AbortSignal,
  onStart: (text: string) => void,
): Promise<string> {
  const home = homeOf(location);
  if (hasSdk(home)) return `Temporal's SDK ${SDK_VERSION} is installed already.`;
  onStart(`Installing Temporal's SDK ${SDK_VERSION} into ${home}/runtime with npm. It takes about 300 MB.`);
  await installSdk(home, location.env ?? process.env, signal);
  return "Installed. This machine can now run workers, and start work on them.";
}

export async function runWorker({ slots: given, stopping, log, ...options }: WorkerOptions): Promise<void> {
  const setup = setupFor(options);
  const { request, configuration, models } = setup;
  const { workers } = configuration.settings;
  const warn = withoutRepeats((text) => log(`warning: ${text}`));
  for (const text of [...configuration.warnings, ...configuration.untrusted]) warn(text);
  if (models.providers.size === 0)
    throw misuse(
      "A worker uses its own providers and keys, and this machine has none. Run flotilla setup, or set a key.",
    );
  const store = await openStore(workers, request.env);
  const temporal = new Temporal(request, workers);
  const { target } = temporal;
  await tryStore(store);

  const { Runtime, DefaultLogger, NativeConnection, Worker } = loadSdk(request.home, "worker");
  const { Context } = loadSdk(request.home, "activity");
  const logger = new DefaultLogger("ERROR", ({ message }) => warn(`Temporal: ${oneLine(message, 300)}`));
  Runtime.install({
    logger,
    shutdownSignals: [],
    telemetryOptions: { logging: { forward: {}, filter: { core: "ERROR", other: "ERROR" } } },
  });
  const explain = (error: unknown): never => {
    throw temporalError(target, error);
  };
  const connection = await NativeConnection.connect(target.connectionOptions).catch(explain);
  const info = describeThisWorker(given ?? request.autoConcurrency, [...models.providers.keys()]);
  const { folder, release } = await claimFolder(request.home);
  const mode = options.choices?.permissions ?? configuration.settings.permissions.mode;
  const machine: Machine = {
    setup,
    mode,
    info,
    store,
    temporal,
    folder,
    rateLimits: new RateLimits(store),
    busySlots: 0,
    log,
    warn,
  };
  const workflows = new Workflows(machine);
  try {
    const runAgent = (input: ActivityInput) => runActivity(machine, workflows, input, Context.current());
    const worker = await Worker.create({
      ...TEMPORAL_OPTIONS,
      connection,
      namespace: target.namespace,
      taskQueue: target.queue,
      identity: identityOf(info),
      workflowBundle: { codePath: await workflowBundle(request.home) },
      activities: { [NAMES.activity]: runAgent },
      maxConcurrentActivityTaskExecutions: info.slots,
    }).catch(explain);
    const running = worker.run().catch(explain);
    const place = `the queue ${target.queue} at ${target.connectionOptions.address}`;
    log(`Worker ${info.name} takes work from ${place}, with ${counted(info.slots, "slot")} and permissions ${mode}.`);
    const stop = () => {
      if (machine.busySlots > 0) log(`Handing on ${counted(machine.busySlots, "run")}, each at the end of its step.`);
      worker.shutdown();
    };
    if (stopping.aborted) stop();
    else stopping.addEventListener("abort", stop);
    await running;
    log("Stopped.");
  } finally {
    await workflows.close();
    await release();
    await Promise.all([connection.close(), temporal.close()]);
  }
}

/** An outage would otherwise be told by every run, every few seconds. */
function withoutRepeats(tell: (text: string) => void): (text: string) => void {
  const recent = new Set<string>();
  return (text) => {
    if (recent.has(text)) return;
    recent.add(text);
    setTimeout(() => recent.delete(text), REPEAT_AFTER_MS).unref();
    tell(text);
  };
}
