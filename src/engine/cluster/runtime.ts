// Temporal's SDK, which is too large to be a dependency: installed into Flotilla's home, and loaded from there.
import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, realpathSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { crc32 } from "node:zlib";
import { refusal } from "../../protocol/index.ts";
import { oneLine } from "../../text/index.ts";
import { messageOf } from "../../util/index.ts";
import { installPackages, tryLock } from "../os/index.ts";
import type { ActivitySdk, ClientSdk, EnvConfigSdk, WorkerSdk } from "./sdk.ts";

export const SDK_VERSION = "1.28.0";

const PACKAGES = {
  "@temporalio/client": SDK_VERSION,
  "@temporalio/worker": SDK_VERSION,
  "@temporalio/envconfig": "1.24.0",
};

interface Sdks {
  client: ClientSdk;
  worker: WorkerSdk;
  activity: ActivitySdk;
  envconfig: EnvConfigSdk;
}

const folderIn = (home: string): string => join(home, "runtime", `temporal-${SDK_VERSION}`);

export const hasSdk = (home: string): boolean => existsSync(folderIn(home));

export async function installSdk(home: string, env: NodeJS.ProcessEnv, signal: AbortSignal): Promise<void> {
  mkdirSync(join(home, "runtime"), { recursive: true, mode: 0o700 });
  const release = tryLock(join(home, "runtime", ".temporal.lock"));
  if (!release) throw refusal("Another flotilla worker --install is at work. Wait for it to finish.");
  const installation = { name: "Temporal's SDK", folder: folderIn(home), dependencies: PACKAGES };
  await installPackages(installation, env, signal).finally(release);
  await workflowBundle(home);
}

export function loadSdk<Name extends keyof Sdks>(home: string, name: Name): Sdks[Name] {
  if (!hasSdk(home)) throw refusal("Temporal's SDK is not installed on this machine. Run flotilla worker --install.");
  try {
    return createRequire(join(folderIn(home), "package.json"))(`@temporalio/${name}`);
  } catch (error) {
    throw refusal(
      `Temporal's SDK does not load (${oneLine(messageOf(error))}). Delete ${folderIn(home)}, and run flotilla worker --install.`,
    );
  }
}

const BUNDLER = `const { bundleWorkflowCode, DefaultLogger } = require("@temporalio/worker");
const [workflowsPath, out] = process.argv.slice(1);
bundleWorkflowCode({ workflowsPath, logger: new DefaultLogger("ERROR") }).then(({ code }) => fs.writeFileSync(out, code));`;

/** The path of the workflow as Temporal runs it. It is made once, by another process, since the bundler takes 100 MB. */
export async function workflowBundle(home: string): Promise<string> {
  const source = readFileSync(fileURLToPath(import.meta.resolve("#workflow")));
  const cwd = realpathSync(folderIn(home));
  const path = join(cwd, `workflow-${crc32(source).toString(16)}.js`);
  if (existsSync(path)) return path;
  // The source has to lie beside the SDK that it imports. Several workers may be at this at once.
  const draft = join(cwd, `draft-${randomUUID()}`);
  try {
    writeFileSync(`${draft}.js`, source);
    await promisify(execFile)(process.execPath, ["-e", BUNDLER, `${draft}.js`, draft], { cwd });
    renameSync(draft, path);
    return path;
  } catch (error) {
    throw refusal(`The workflow could not be built in ${cwd}: ${oneLine(messageOf(error).replace(BUNDLER, ""), 400)}`);
  } finally {
    rmSync(`${draft}.js`, { force: true });
  }
}
