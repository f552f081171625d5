// What each agent works with: its kind, its prompt, its tools and its model.

export * from "./assignment.ts";
export * from "./configs.ts";
export * from "./kinds.ts";
export * from "./model-registry.ts";
export { environmentNote, fitInstructions } from "./prompts.ts";
export * from "./toolbox.ts";
