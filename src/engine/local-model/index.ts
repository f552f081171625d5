// A model with no key: installing node-llama-cpp, downloading a GGUF file, and running it in this process.
export * from "./installer.ts";
export * from "./model.ts";
export * from "./requirements.ts";
