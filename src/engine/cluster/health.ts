// Whether agents could be sent to workers from here, part by part.
import { counted, firstFew } from "../../text/index.ts";
import { messageOf } from "../../util/index.ts";
import type { Settings, SettingsRequest } from "../settings/index.ts";
import { openStore, tryStore } from "./store/index.ts";
import { Temporal } from "./temporal.ts";
import { noWorkerOn, START_A_WORKER, type WorkerInfo, whyNoneFits, whyUnfit } from "./workers.ts";

interface Finding {
  name: string;
  status: "ok" | "warning" | "problem";
  text: string;
  remedy?: string;
}

const MAX_NAMED = 6;

/** `model` is the session's, if it has one. */
export async function* checkCluster(
  request: SettingsRequest,
  settings: Settings["workers"],
  model = "",
): AsyncGenerator<Finding> {
  yield await openStore(settings, request.env)
    .then(tryStore)
    .then(
      (): Finding => ({ name: "Store", status: "ok", text: `${settings.store} can be written to` }),
      (error: unknown): Finding => ({ name: "Store", status: "problem", text: messageOf(error) }),
    );
  let temporal: Temporal | undefined;
  try {
    temporal = new Temporal(request, settings);
    const workers = await temporal.workers();
    const { connectionOptions, namespace } = temporal.target;
    yield { name: "Temporal", status: "ok", text: `${connectionOptions.address}, namespace ${namespace}` };
    yield* describeWorkers(workers, settings.queue, model);
  } catch (error) {
    yield { name: "Temporal", status: "problem", text: messageOf(error) };
  } finally {
    await temporal?.close();
  }
}

function describeWorkers(workers: readonly WorkerInfo[], queue: string, model: string): Finding[] {
  const name = "Workers";
  if (workers.length === 0) return [{ name, status: "warning", text: noWorkerOn(queue), remedy: START_A_WORKER }];
  const slots = workers.reduce((sum, worker) => sum + worker.slots, 0);
  const names = firstFew(
    workers.map((worker) => worker.name),
    MAX_NAMED,
  );
  const status = whyNoneFits(workers, model) ? "problem" : "warning";
  const unfit = workers.flatMap((worker) => whyUnfit(worker, model) ?? []).slice(0, MAX_NAMED);
  return [
    { name, status: "ok", text: `${workers.length} on the queue ${queue}, with ${counted(slots, "slot")}: ${names}` },
    ...unfit.map((text): Finding => ({ name, status, text })),
  ];
}
