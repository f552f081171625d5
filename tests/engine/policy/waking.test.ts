// Every wake-up costs the parent its whole conversation, so results are gathered.

import { expect, test } from "vitest";
import { call, count, delegate, openFleet, together } from "../../support/library.ts";
import { eventually, gate, MINUTE, skippableClock } from "../../support/wait.ts";

/** Its helpers end when the test says, and then the fleet is given time to wake whom it will. */
async function openTeam(size: number, lead: "main" | "lead" = "main") {
  const skip = skippableClock();
  const gates = Array.from({ length: size }, gate);
  const team = together(...gates.map((_, index) => delegate(`w${index}`)));
  const fleet = await openFleet(
    {
      main: [lead === "main" ? team : delegate("lead"), "Noted."],
      lead: [team, "Noted."],
      async w({ task, step }) {
        const index = Number(/@@w(\d+)/.exec(task)?.[1]);
        await gates[index]?.before("")();
        if (ways[index] === "fails") throw new Error("broken");
        if (step > 0) return new Promise(() => {});
        return ways[index] === "finds" ? call("send_message", { to: "parent", text: "FINDING" }) : `RESULT-${index}.`;
      },
    },
    { settings: { subagents: { maxConcurrent: 50, maxDepth: 2 } } },
  );
  const ways: Record<number, "fails" | "finds" | undefined> = {};
  fleet.session.send("@@main go").catch(() => {});
  await Promise.all(gates.map(({ reached }) => reached));
  await eventually(() => fleet.from(lead).length === 2);

  async function end(index: number, way?: "fails" | "finds") {
    ways[index] = way;
    const seen = fleet.events.length;
    gates[index]?.open();
    await eventually(() =>
      fleet.events.slice(seen).some(({ type }) => type === (way === "finds" ? "call_ended" : "run_ended")),
    );
    await skip(0.01 * MINUTE);
  }
  const wakeUps = () =>
    fleet
      .from(lead)
      .slice(2)
      .map(({ news }) => count(news, "Result of"));
  return { ...fleet, end, skip, wakeUps };
}

test("four agents wake their parent as they end", async () => {
  const { end, wakeUps } = await openTeam(4);
  for (const index of [0, 1, 2, 3]) await end(index);

  await expect.poll(wakeUps).toEqual([1, 1, 1, 1]);
});

test.each(["main", "lead"] as const)(
  "32 agents wake %s as each half has ended, and each result comes once",
  async (lead) => {
    const { end, wakeUps, heard } = await openTeam(32, lead);
    for (let index = 0; index < 32; index++) await end(index);

    await expect.poll(wakeUps).toEqual([16, 8, 4, 1, 1, 1, 1]);
    expect(count(heard(lead), "> RESULT-")).toBe(32);
    expect(heard(lead)).toContain("16 more will follow");
  },
);

test.each(["fails", "finds"] as const)("one that %s wakes the parent at once, with what was held", async (way) => {
  const { end, wakeUps } = await openTeam(12);
  await end(0);
  expect(wakeUps()).toEqual([]);
  await end(1, way);

  await expect.poll(wakeUps).toEqual([way === "fails" ? 2 : 1]);
});

test.each(["main", "lead"] as const)("no result waits over a minute for %s", async (lead) => {
  const { end, skip, wakeUps } = await openTeam(12, lead);
  await end(0);
  await skip(0.5 * MINUTE);
  await end(1);
  expect(wakeUps()).toEqual([]);
  await skip(0.45 * MINUTE);

  await expect.poll(wakeUps).toEqual([2]);
});
