import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startServer } from "./server/index.mjs";

/** Gives the work a model server and a scratch folder, and takes both away after it. */
export async function withServer(module, work, args) {
  const server = await startServer(module, args);
  const scratch = mkdtempSync(join(tmpdir(), "bench-"));
  try {
    return await work({ server, scratch });
  } finally {
    server.stop();
    rmSync(scratch, { recursive: true, force: true });
  }
}
