// The asynchronous file calls that write a map's rows. The files are real, but the time that a call takes is virtual.
import fs from "node:fs";
import { Readable } from "node:stream";
import type { World } from "./world.ts";

export function takeOverDisk({ clock, random }: World): void {
  const slow =
    <Input extends unknown[], Output>(call: (...input: Input) => Output) =>
    async (...input: Input): Promise<Output> => {
      await clock.sleep(random.pick([0, 0, 1, 100]));
      return call(...input);
    };
  Object.assign(fs.promises, {
    open: slow((path: string, flags: string, mode?: number) => {
      const file = fs.openSync(path, flags, mode);
      return {
        writeFile: slow((text: string) => fs.writeFileSync(file, text)),
        sync: slow(() => {}),
        close: slow(() => fs.closeSync(file)),
      };
    }),
    rename: slow(fs.renameSync),
    rm: slow(fs.rmSync),
  });
  async function* contentOf(path: string) {
    yield await slow(fs.readFileSync)(path);
  }
  Object.assign(fs, { createReadStream: (path: string) => Readable.from(contentOf(path)) });
}
