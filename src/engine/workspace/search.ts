// Searches with ripgrep, which honours .gitignore.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import picomatch from "picomatch";
import { oneLine, type Place, refusal } from "../../protocol/index.ts";

export interface Search {
  /** Without one, files are listed. */
  pattern?: string;
  glob?: string;
  place: Place;
  root: string;
  limit: number;
  /** Given a path relative to the workspace, or absolute outside it. */
  mayRead(name: string): boolean;
  signal: AbortSignal;
}

const ALWAYS = ["--no-config", "--hidden", "--no-require-git", "--glob=!.git", "--sort=path", "--no-messages"];
const FOR_MATCHES = [
  "--line-number",
  "--with-filename",
  "--null",
  "--crlf",
  "--max-columns=300",
  "--max-columns-preview",
];

/** Lines of `path:line:text`, or of paths. One more than the limit means that there are more. */
export async function search({ pattern, glob, place, root, limit, mayRead, signal }: Search): Promise<string[]> {
  const { rgPath } = await import("@vscode/ripgrep");
  const mode = pattern ? [...FOR_MATCHES, `--regexp=${pattern}`] : ["--files"];
  const child = spawn(rgPath, [...ALWAYS, ...mode, "--", place.name], {
    cwd: root,
    env: {},
    signal,
    stdio: ["ignore", "pipe", "pipe"],
  });
  const complaint = child.stderr.toArray().catch(() => []);
  const closed = once(child, "close");
  closed.catch(() => {});
  const matchesGlob = globFilter(glob, place);
  const found: string[] = [];
  for await (const line of createInterface({ input: child.stdout, crlfDelay: Infinity })) {
    const [path = "", match] = line.split("\0");
    const name = path.replace(/^\.\//, "");
    if (!matchesGlob(name) || !mayRead(name)) continue;
    if (found.push(match === undefined ? name : `${name}:${match}`) > limit) break;
  }
  child.kill();
  child.stdout.destroy();
  await closed;
  const message = Buffer.concat(await complaint).toString();
  if (found.length === 0 && /regex|pattern|literal/.test(message))
    throw refusal(`The pattern is not a valid regular expression: ${oneLine(message, 300)}`);
  return found;
}

// Not ripgrep's --glob, which would bring ignored files back.
function globFilter(glob: string | undefined, { name: folder }: Place): (name: string) => boolean {
  if (!glob) return () => true;
  const excludes = glob.startsWith("!");
  const pattern = glob.replace(/^!?(\.\/)?/, "");
  const matches = picomatch(pattern.includes("/") ? pattern : `**/${pattern}`, { dot: true });
  return (name) =>
    excludes !== (matches(name) || (name.startsWith(`${folder}/`) && matches(name.slice(folder.length + 1))));
}
