// `flotilla worker`: checks its flags, and takes remote runs until it is stopped.
import { loadWorker } from "../engine/index.ts";
import { misuse } from "../protocol/index.ts";
import { formatLocalTime, plainText } from "../text/index.ts";
import { type ChatFlags, interruption, optionsOf } from "./opening.ts";
import { err, out } from "./streams.ts";

const MAX_SLOTS = 1000;
const EXIT_MS = 500;
const NOT_FOR_A_WORKER = ["model", "mode", "budgetTokens", "budgetUsd", "continue", "resume"] as const;

export async function worker(flags: ChatFlags, own: { slots?: string; install?: boolean }): Promise<void> {
  const slots = own.slots === undefined ? undefined : Number(own.slots);
  if (slots !== undefined && !(Number.isInteger(slots) && slots >= 1 && slots <= MAX_SLOTS))
    throw misuse(`--slots takes a whole number from 1 to ${MAX_SLOTS}, and not "${own.slots}".`);
  if (NOT_FOR_A_WORKER.some((name) => flags[name] !== undefined))
    throw misuse(
      "The model, the budget and the session are the starter's to choose. A worker takes --slots, --permissions and --config.",
    );
  const { installWorkerSdk, runWorker } = await loadWorker();
  if (own.install) return out(await installWorkerSdk({}, interruption(), err));
  const log = (line: string) => err(plainText(`${formatLocalTime(Date.now())} ${line}`));
  // After some failures, Temporal's SDK leaves a thread that would keep the process alive.
  const exitSoon = () => setTimeout(() => process.exit(), EXIT_MS).unref();
  await runWorker({ ...optionsOf(flags), slots, stopping: interruption(), log }).finally(exitSoon);
}
