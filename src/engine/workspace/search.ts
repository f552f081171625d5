// Searches with ripgrep, which honours .gitignore.
import { spawn } from "node:child_process";
import { once } from "node:events";
import picomatch from "picomatch";
import { oneLine, type Place, refusal } from "../../protocol/index.ts";
import { isInRepository } from "./git.ts";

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

const ALWAYS = ["--no-config", "--hidden", "--glob=!.git", "--sort=path", "--no-messages"];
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
  // Outside a repository, ripgrep must be told to honour .gitignore. Inside one, telling it brings in those above it.
  const child = spawn(
    rgPath,
    [...ALWAYS, ...(isInRepository(place.real) ? [] : ["--no-require-git"]), ...mode, "--", place.name],
    {
      cwd: root,
      env: {},
      signal,
      stdio: ["ignore", "pipe", "pipe"],
    },
  );
  const complaint = child.stderr.toArray().catch(() => []);
  const closed = once(child, "close");
  closed.catch(() => {});
  const matchesGlob = globFilter(glob, place);
  const found: string[] = [];
  for await (const line of linesOf(child.stdout.setEncoding("utf8"))) {
    const [path = "", match] = line.split("\0");
    const name = path.replace(/^\.\//, "");
    if ((pattern && match === undefined) || !matchesGlob(name) || !mayRead(name)) continue;
    if (found.push(match === undefined ? name : `${name}:${match.replace(/\r$/, "")}`) > limit) break;
  }
  child.kill();
  child.stdout.destroy();
  await closed;
  const message = Buffer.concat(await complaint).toString();
  if (found.length === 0 && /regex|pattern|literal/.test(message))
    throw refusal(`The pattern is not a valid regular expression: ${oneLine(message, 300)}`);
  return found;
}

// Not readline, which would also break at a carriage return and part the text from its file's name.
async function* linesOf(stream: AsyncIterable<string>): AsyncGenerator<string> {
  let partial = "";
  for await (const text of stream) {
    const lines = (partial + text).split("\n");
    partial = lines.pop() ?? "";
    yield* lines;
  }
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
