import { expect, test } from "vitest";
import { openWorld } from "../support/cli.ts";

test("the work goes on while nobody reads the JSON events, and then every line comes, in order", async () => {
  const reads = { calls: Array.from({ length: 20 }, () => ["read_file", { path: "big.txt" }]) };
  const world = await openWorld({
    scripts: { main: [reads, reads, reads, reads, { text: "done" }] },
    provider: { contextWindow: 10_000_000 },
    files: { "big.txt": `${"é".repeat(99)}\n`.repeat(400) },
  });
  const run = world.start(["--json", "-p", "go"]);
  run.child.stdout?.pause();
  await expect.poll(() => world.server.requests).toHaveLength(5);
  run.child.stdout?.resume();

  const { code, stdout } = await run.exited;
  const events = stdout
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
  const kinds = events.flatMap(({ type }) => (type === "replied" ? "r" : type === "call_ended" ? "c" : []));
  expect(Buffer.byteLength(stdout)).toBeGreaterThan(5_000_000);
  expect(stdout).not.toContain("\ufffd");
  expect(kinds.join("")).toBe(`${`r${"c".repeat(20)}`.repeat(4)}r`);
  expect([code, events.at(-1).text]).toEqual([0, "done"]);
});
