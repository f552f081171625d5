import { randomBytes } from "node:crypto";
import { chmodSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { FlotillaError } from "../../../protocol/index.ts";
import { messageOf } from "../../../util/index.ts";

/** It is kept, so that an open page survives a restart of the server. */
export function tokenIn(home: string): string {
  const file = join(home, "web-token");
  try {
    mkdirSync(home, { recursive: true, mode: 0o700 });
    if (!existsSync(file)) writeFileSync(file, randomBytes(32).toString("base64url"), { mode: 0o600, flag: "wx" });
    chmodSync(file, 0o600);
    const token = readFileSync(file, "utf8").trim();
    if (!/^[\w-]{32,}$/.test(token)) throw new Error("it holds no token. Delete it, and a new one is made");
    return token;
  } catch (error) {
    throw new FlotillaError("storage", `${file} cannot be used: ${messageOf(error)}.`);
  }
}
