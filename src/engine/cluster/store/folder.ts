// A store in a folder that the machines share. The folder itself is never made, so a lost mount is an error and not an empty store.
import { randomUUID } from "node:crypto";
import { access, link, mkdir, readdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { systemCodeOf } from "../../../util/index.ts";
import type { Store } from "./store.ts";

/** For a `catch`: it swallows errors with this code, and rethrows the rest. */
const ignoring = (code: string) => (error: unknown) => {
  if (systemCodeOf(error) !== code) throw error;
  return undefined;
};

/** Node's rm starts on every file below at once, so its memory would grow with the map. */
async function removeInTurn(folder: string): Promise<void> {
  for (const entry of await readdir(folder, { withFileTypes: true }).catch(() => []))
    if (entry.isDirectory()) await removeInTurn(join(folder, entry.name));
  await rm(folder, { recursive: true, force: true, maxRetries: 3 });
}

export function folderStore(root: string): Store {
  async function ifPresent<Result>(reading: Promise<Result>): Promise<Result | undefined> {
    const found = await reading.catch(ignoring("ENOENT"));
    if (found === undefined) await access(root);
    return found;
  }

  async function makeFolder(folder: string): Promise<void> {
    if (folder === ".") return;
    await makeFolder(dirname(folder));
    await mkdir(join(root, folder)).catch(ignoring("EEXIST"));
  }

  /** Nobody sees half a file, since it is written under another name first. */
  async function place(key: string, bytes: Buffer, move: typeof rename): Promise<void> {
    const draft = join(root, dirname(key), `.${randomUUID()}`);
    const write = () => writeFile(draft, bytes, { flush: true });
    try {
      await write().catch(() => makeFolder(dirname(key)).then(write));
      await move(draft, join(root, key));
    } finally {
      await rm(draft, { force: true });
    }
  }

  return {
    read: (key) => ifPresent(readFile(join(root, key))),
    write: (key, bytes) => place(key, bytes, rename),
    // Making a link fails if the name is taken, on NFS too.
    create: async (key, bytes) => (await place(key, bytes, link).then(() => true, ignoring("EEXIST"))) ?? false,
    list: async (folder) =>
      (await ifPresent(readdir(join(root, folder))))?.filter((name) => !name.startsWith(".")) ?? [],
    async remove(folder) {
      await removeInTurn(join(root, folder));
      await access(root);
    },
  };
}
