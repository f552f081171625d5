// Preloaded into Flotilla, which then dies just before it would put a file with that name in place.
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";

const path = new URL(import.meta.url).searchParams.get("path");
const { renameSync } = fs;

fs.renameSync = (from, to) => {
  if (to === path) process.kill(process.pid, "SIGKILL");
  renameSync(from, to);
};
syncBuiltinESMExports();
