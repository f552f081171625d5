// What the journal and the workspace both need from the operating system: locks that end with their process.
export * from "./file-lock.ts";
