// The model that setup offers, and the memory and disk that it needs.
import { existsSync, statfsSync } from "node:fs";
import { dirname } from "node:path";

export interface HubFile {
  repository: string;
  /** A commit, so that a new upload cannot break the checksum. */
  revision: string;
  file: string;
  bytes: number;
  sha256: string;
}

export const DEFAULT_MODEL: HubFile & Record<"id" | "title" | "licence", string> = {
  id: "qwen3.5-4b",
  title: "Qwen3.5 4B",
  licence: "Apache-2.0",
  repository: "unsloth/Qwen3.5-4B-GGUF",
  revision: "e87f176479d0855a907a41277aca2f8ee7a09523",
  file: "Qwen3.5-4B-Q4_K_M.gguf",
  bytes: 2_740_937_888,
  sha256: "00fe7986ff5f6b463e62455821146049db6f9313603938a70800d1fb69ef11a4",
};

/** Each of the `maxRequests` sequences has a context of its own. */
export interface Capacity {
  contextWindow: number;
  maxRequests: number;
}

export const DEFAULT_CAPACITY: Capacity = { contextWindow: 16_384, maxRequests: 2 };
const MIN_CAPACITY: Capacity = { contextWindow: 16_384, maxRequests: 1 };
const CAPACITIES: Capacity[] = [
  ...[4, 3, 2].map((maxRequests) => ({ contextWindow: 32_768, maxRequests })),
  DEFAULT_CAPACITY,
];

// Estimates. Only a quarter of the default model's layers keep a cache, so another model is taken to need more.
const BYTES_PER_TOKEN = { default: 40_000, other: 150_000 };
const WORKING_BYTES = 1e9;

/** The largest capacity that fits, or else the smallest, with the memory that it takes. */
export function capacityFor(
  { bytes, isDefault }: { bytes: number; isDefault: boolean },
  freeMemory: number,
): { capacity: Capacity; memory: number } {
  const memoryOf = (capacity: Capacity) =>
    bytes + WORKING_BYTES + tokensIn(capacity) * BYTES_PER_TOKEN[isDefault ? "default" : "other"];
  const capacity =
    (isDefault ? CAPACITIES : [DEFAULT_CAPACITY]).find((each) => memoryOf(each) <= freeMemory) ?? MIN_CAPACITY;
  return { capacity, memory: memoryOf(capacity) };
}

const tokensIn = ({ contextWindow, maxRequests }: Capacity): number => contextWindow * maxRequests;

export const smallerThan = (capacity: Capacity): Capacity | undefined =>
  [...CAPACITIES, MIN_CAPACITY].find((each) => tokensIn(each) < tokensIn(capacity));

/** The folder need not exist yet. */
export function freeDisk(folder: string): number {
  if (!existsSync(folder)) return freeDisk(dirname(folder));
  const { bavail, bsize } = statfsSync(folder);
  return bavail * bsize;
}

export function formatBytes(bytes: number): string {
  if (bytes < 1e6) return `${Math.ceil(bytes / 1e3)} kB`;
  return bytes < 1e9 ? `${Math.ceil(bytes / 1e6)} MB` : `${(bytes / 1e9).toFixed(1)} GB`;
}
