// The Seatbelt profile that macOS would be given. Nothing here runs it.
import { expect, onTestFinished, test } from "vitest";
import { parseScript } from "../../../src/engine/policy/index.ts";
import { Gateway } from "../../../src/engine/sandbox/gateway.ts";
import { seatbelt } from "../../../src/engine/sandbox/macos.ts";
import { makeScratch } from "../../../src/engine/sandbox/scratch.ts";

const wordsOf = (line: string) => parseScript(line).parts[0]?.words.map(({ value }) => value) ?? [];

test("the profile has the walls of the policy, and opens one port: the proxy's", async () => {
  const [scratch, gateway] = [makeScratch(), new Gateway()];
  onTestFinished(() => gateway.close());
  onTestFinished(scratch.remove);
  const root = "/Users/u/.flotilla/tree";
  const mounts = {
    writable: [root],
    readOnly: [`${root}/.git`, `${root}/app/[id]`],
    hidden: ["/Users/u/.flotilla", `${root}/.env`],
    readable: [root],
  };
  const words = wordsOf((await seatbelt("/bin/bash").wrap("echo 'a b'", mounts, scratch, gateway)).line);
  const [program, , profile = "", , , inner = ""] = words.slice(-6);
  const rules = (start: string) => profile.split(/\n(?=\()/).filter((rule) => rule.startsWith(`(${start}\n`));

  expect(program).toBe("/usr/bin/sandbox-exec");
  expect(profile).toContain("(deny default");
  expect(rules("allow file-write*").join()).toContain(`(subpath "${root}")`);
  const [unwritable = ""] = rules("deny file-write*");
  for (const name of [".git", ".env"]) expect(unwritable).toContain(`(subpath "${root}/${name}")`);
  expect(unwritable).not.toContain('(subpath "/Users/u/.flotilla")');
  const patterns = [...unwritable.matchAll(/\(regex (".*")\)/g)].map(([, text = ""]) => new RegExp(JSON.parse(text)));
  const isClosed = (name: string) => patterns.some((pattern) => pattern.test(`${root}/${name}`));
  expect(["app/[id]/page.ts", "app/i/page.ts", ".bashrc"].filter(isClosed)).toEqual(["app/[id]/page.ts"]);
  expect(rules("deny file-read*")).toEqual([expect.stringContaining("/.flotilla"), expect.stringContaining("/.env")]);

  const port = /https_proxy=http:\/\/127\.0\.0\.1:(\d+)/.exec(inner)?.[1];
  expect(profile.match(/allow network-outbound.*/g)).toEqual([
    `allow network-outbound (remote ip "localhost:${port}"))`,
  ]);
  expect(profile).not.toContain("AF_UNIX");
  expect(wordsOf(inner)).toContain(`TMPDIR=${scratch.temp}`);
  expect(wordsOf(inner).slice(-3)).toEqual(["/bin/bash", "-c", "echo 'a b'"]);
});
