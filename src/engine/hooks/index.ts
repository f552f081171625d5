// The user's hooks: commands that run before and after calls, messages and answers, as Claude Code runs them.
export { Hooks } from "./hooks.ts";
