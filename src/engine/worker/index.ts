// The worker's side of remote runs: it takes them from Temporal, and runs each in a session of its own.
export { installWorkerSdk, runWorker } from "./worker.ts";
