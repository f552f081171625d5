// A starter and its workers. Each has a home, a folder and a model server of its own, and they share only Temporal and the store.
import { mkdirSync, mkdtempSync, readdirSync, realpathSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { openSession, type SessionOptions } from "flotilla-agents";
import { onTestFailed, onTestFinished } from "vitest";
import { openWorld, type WorldOptions } from "../../support/cli.ts";
import { makeRepository } from "../../support/git.ts";
import { eventually } from "../../support/wait.ts";
import { RUNTIME } from "./sdk.mjs";
import { startTemporal } from "./temporal.mjs";

export interface TestStore {
  /** For `workers.store`, and the variables that go with it. */
  location: string;
  env?: Record<string, string>;
  keys(): string[] | Promise<string[]>;
}

export interface ClusterOptions extends WorldOptions {
  /** The default is a folder. */
  store?: TestStore;
  temporal?: { host?: string; persists?: boolean };
  lostAfter?: string;
  isRepository?: boolean;
}

export const WAIT_MS = 60_000;

export function folderStore(location: string): TestStore {
  mkdirSync(location);
  const entries = () => readdirSync(location, { recursive: true, withFileTypes: true });
  return {
    location,
    keys: () => entries().flatMap((entry) => (entry.isFile() ? join(entry.parentPath, entry.name) : [])),
  };
}

/** Resolves once it takes work. */
export async function startWorker(world: Awaited<ReturnType<typeof openWorld>>, slots = 4) {
  const process = world.start(["worker", "--slots", String(slots)]);
  onTestFailed(() => console.error(process.stderr));
  const [, name] = await eventually(() => /Worker (\S+) takes work/.exec(process.stderr), WAIT_MS).catch(() => {
    throw new Error(`The worker did not start: ${process.stderr}`);
  });
  return { ...world, process, name, kill: (signal: NodeJS.Signals = "SIGKILL") => process.child.kill(signal) };
}

export async function openCluster({ lostAfter = "5s", isRepository = true, ...options }: ClusterOptions = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "flotilla-cluster-")));
  const temporal = await startTemporal(root, options.temporal);
  onTestFinished(async () => {
    await temporal.down();
    rmSync(root, { recursive: true, force: true, maxRetries: 5 });
  });
  const store = options.store ?? folderStore(join(root, "store"));

  async function openMachine({ settings, env, ...rest }: WorldOptions) {
    const workers = { address: temporal.address, store: store.location, lostAfter, ...(settings?.workers as object) };
    const permissions = { mode: "all", ...(settings?.permissions as object) };
    const world = await openWorld({
      ...rest,
      settings: { ...settings, workers, permissions },
      env: { ...store.env, ...env },
    });
    symlinkSync(RUNTIME, join(world.home, ".flotilla", "runtime"));
    return world;
  }

  const starter = await openMachine(options);
  const git = isRepository ? makeRepository(starter) : undefined;
  const workers: Awaited<ReturnType<typeof openMachine>>[] = [];

  /** A machine for a worker. It answers from the starter's scripts, and has none of its other settings. */
  async function addMachine(own: WorldOptions = {}) {
    const world = await openMachine({ scripts: options.scripts, provider: options.provider, ...own });
    workers.push(world);
    return world;
  }

  const addWorker = async ({ slots, ...own }: WorldOptions & { slots?: number } = {}) =>
    startWorker(await addMachine(own), slots);

  /** The starter as a program. */
  async function openLibrary(more: SessionOptions = {}) {
    const session = await openSession({ cwd: starter.cwd, env: starter.env, ...more });
    onTestFinished(() => session.close());
    return session;
  }

  /** What all the workers have asked their models, those that have died included. With a name, for that script alone. */
  const requests = (name?: string) => workers.flatMap(({ server }) => (name ? server.from(name) : server.requests));

  return { root, temporal, store, starter, git, addMachine, addWorker, openLibrary, requests };
}
