import { totalmem } from "node:os";

/** macOS counts its file cache as used, so its own figure is always near zero. It lets a GPU have two thirds. */
export const freeMemory = (): number =>
  process.platform === "darwin" ? (totalmem() * 2) / 3 : process.availableMemory();
