import { join } from "node:path";

export const CLI = join(import.meta.dirname, "../dist/cli.js");

// No key, proxy or NODE_OPTIONS of the caller's may reach what is measured.
export function scrubbedEnvironment(home) {
  return { PATH: process.env.PATH, SystemRoot: process.env.SystemRoot, HOME: home, USERPROFILE: home };
}
