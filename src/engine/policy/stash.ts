import { everyCommandIn, parseScript } from "./shell.ts";

/** Whether it would add to git's stash, or take from it. */
export const touchesStash = (command: string): boolean =>
  everyCommandIn(parseScript(command)).some((words) =>
    /^git( -[Cc] \S+| -\S+)* stash($| (?!list\b|show\b))/.test(words.join(" ")),
  );
