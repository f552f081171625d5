// No test may see the developer's keys, endpoints, proxies or home folder.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll } from "vitest";

const KEPT = /^(PATH|TMPDIR|LANG|CI|NODE_ENV|VITEST.*)$/;

for (const name of Object.keys(process.env)) if (!KEPT.test(name)) delete process.env[name];
const home = mkdtempSync(join(tmpdir(), "flotilla-home-"));
process.env.HOME = home;
afterAll(() => rmSync(home, { recursive: true, force: true }));
