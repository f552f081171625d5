// Turns a skill or a command file, with its arguments, into the text that an agent reads.
export { expandSkill, hasCommands } from "./expand.ts";
