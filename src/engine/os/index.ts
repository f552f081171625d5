// What the engine needs from the operating system: locks that end with their process, and the free memory.
export * from "./file-lock.ts";
export * from "./memory.ts";
