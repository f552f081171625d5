// Opens sessions through the built library, in a scratch home and workspace.
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import {
  openSession,
  type ScriptedReply,
  type ScriptedRequest,
  type Session,
  type SessionEvent,
  type SessionOptions,
  scriptedModel,
} from "flotilla-agents";
import { onTestFinished } from "vitest";

type Step = ScriptedReply | ((request: ScriptedRequest) => ScriptedReply | Promise<ScriptedReply>);

/** By the `@@name` in an agent's first message, or that name less its digits. A list has a reply a step; the last repeats. */
export type Scripts = Record<string, Step[] | Exclude<Step, ScriptedReply>>;

export const call = (tool: string, input: object = {}) => ({ calls: [{ tool, input }] });
export const together = (...replies: ReturnType<typeof call>[]) => ({ calls: replies.flatMap(({ calls }) => calls) });
export const delegate = (name: string, input: object = {}) =>
  call("delegate_task", { task: `@@${name} do your part`, description: `job ${name}`, ...input });

export const count = (text: string, part: string) => text.split(part).length - 1;

export function scratchFolders(files: Record<string, string | Buffer> = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "flotilla-")));
  const [home, cwd] = [join(root, "home", ".flotilla"), join(root, "workspace")];
  mkdirSync(cwd);
  onTestFinished(() => rmSync(root, { recursive: true, force: true, maxRetries: 5 }));

  const read = (path: string) =>
    existsSync(resolve(cwd, path)) ? readFileSync(resolve(cwd, path), "utf8") : undefined;
  function write(path: string, content: string | Buffer) {
    mkdirSync(dirname(resolve(cwd, path)), { recursive: true });
    writeFileSync(resolve(cwd, path), content);
  }
  for (const [path, content] of Object.entries(files)) write(path, content);
  return { root, home, cwd, env: { PATH: process.env.PATH, HOME: dirname(home) }, read, write };
}

const nameOf = ({ task }: ScriptedRequest) => /@@(\w+)/.exec(task)?.[1] ?? "main";

export function modelFor(scripts: Scripts) {
  const model = scriptedModel((request) => {
    const name = nameOf(request);
    const script = scripts[name] ?? scripts[name.replace(/\d+$/, "")];
    const step = Array.isArray(script) ? script[Math.min(request.step, script.length - 1)] : script;
    if (step === undefined) throw new Error(`no script for ${name}`);
    return typeof step === "function" ? step(request) : step;
  });
  const from = (name: string) =>
    model.requests.filter((request) => [nameOf(request), nameOf(request).replace(/\d+$/, "")].includes(name));
  /** All that the agent has been told. */
  const heard = (name: string) =>
    from(name)
      .map(({ news }) => news)
      .join("\n");
  return { model, from, heard };
}

export interface FleetOptions extends Omit<SessionOptions, "model"> {
  files?: Record<string, string | Buffer>;
  limits?: { contextWindow?: number; maxRequests?: number; price?: { input: number; output: number } };
}

export async function openFleet(scripts: Scripts, { files, limits, ...options }: FleetOptions = {}) {
  const folders = scratchFolders(files);
  const { model, from, heard } = modelFor(scripts);
  const events: SessionEvent[] = [];
  const sessions: Session[] = [];
  onTestFinished(async () => void (await Promise.all(sessions.map((each) => each.close()))));

  /** Opens another session in the same folders, or with `resume` the same one again. */
  async function open(more: SessionOptions = {}) {
    const { home, cwd, env } = folders;
    // A test must not depend on whether this machine has a sandbox.
    const permissions = { sandbox: false, ...options.settings?.permissions };
    const settings = {
      ...options.settings,
      permissions,
      subagents: { maxConcurrent: 8, ...options.settings?.subagents },
    };
    const session = await openSession({ home, cwd, env, model: { model, ...limits }, ...options, settings, ...more });
    session.subscribe((event) => events.push(event));
    sessions.push(session);
    return session;
  }
  return { ...folders, session: await open(), open, model, from, heard, events };
}
