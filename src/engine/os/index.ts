// What the engine needs from the operating system: locks, small files, free memory, large packages, and the top of a repository.
export * from "./file-lock.ts";
export * from "./files.ts";
export * from "./memory.ts";
export * from "./packages.ts";
export * from "./repository.ts";
