// Preloaded into a starter or a worker. It logs every file that the process reads or writes in the store.
import { appendFileSync } from "node:fs";
import files from "node:fs/promises";
import { syncBuiltinESMExports } from "node:module";

const { BENCH_STORE: store, BENCH_STORE_LOG: log } = process.env;
const { readFile, writeFile } = files;

function note(kind, path, data) {
  if (!String(path).startsWith(store)) return;
  appendFileSync(
    log,
    `${JSON.stringify({ kind, pid: process.pid, bytes: Buffer.byteLength(data), at: Date.now() })}\n`,
  );
}

files.readFile = async (path, ...rest) => {
  const data = await readFile(path, ...rest);
  note("read", path, data);
  return data;
};
files.writeFile = async (path, data, ...rest) => {
  await writeFile(path, data, ...rest);
  note("write", path, data);
};
syncBuiltinESMExports();
