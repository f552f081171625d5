// Packages that are too large to be dependencies, and are installed into Flotilla's home on request.
import { execFile } from "node:child_process";
import { mkdir, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { refusal } from "../../protocol/index.ts";
import { oneLine } from "../../text/index.ts";
import { messageOf, systemCodeOf } from "../../util/index.ts";

// No script runs, so nothing is ever compiled: the binaries come in packages.
const NPM_INSTALL = "install --prefix . --global=false --include=optional --ignore-scripts --no-audit --no-fund";

export interface Installation {
  /** What an error calls it. */
  name: string;
  folder: string;
  dependencies: Record<string, string>;
}

/** Installs into a temporary folder and renames it, so that a partial install is never used. */
export async function installPackages(
  { name, folder, dependencies }: Installation,
  env: NodeJS.ProcessEnv,
  signal: AbortSignal,
): Promise<void> {
  const draft = `${folder}.part`;
  await rm(draft, { recursive: true, force: true });
  await mkdir(draft, { recursive: true });
  await writeFile(join(draft, "package.json"), JSON.stringify({ private: true, dependencies }));
  try {
    const options = { cwd: draft, env, signal, killSignal: "SIGKILL" } as const;
    await promisify(execFile)("npm", [...NPM_INSTALL.split(" "), "--loglevel=error"], options);
  } catch (error) {
    await rm(draft, { recursive: true, force: true, maxRetries: 5 });
    if (systemCodeOf(error) === "ENOENT") throw refusal(`${name} is installed with npm. Put npm on the PATH.`);
    const said = oneLine(messageOf(error).replace(/^Command failed.*\n(?=.)|^npm (error|ERR!)( \d{3}\b)?/gm, ""), 400);
    throw refusal(`npm could not install ${name} (${said}). Check the network and npm's settings.`);
  }
  await rm(folder, { recursive: true, force: true });
  await rename(draft, folder);
}
