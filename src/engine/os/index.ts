// What the engine needs from the operating system: locks that end with their process.
export * from "./file-lock.ts";
