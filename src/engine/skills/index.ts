// Turns a skill or a command file, with its arguments, into the text that an agent reads.
export { commandsOf, expandSkill } from "./expand.ts";
