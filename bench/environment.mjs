// No key, proxy or NODE_OPTIONS of the caller's may reach what is measured.
export function scrubbedEnvironment(home) {
  return { PATH: process.env.PATH, SystemRoot: process.env.SystemRoot, HOME: home, USERPROFILE: home };
}
