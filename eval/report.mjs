import { ARMS } from "./attempt.mjs";

const count = (number) => Math.round(number).toLocaleString("en-US");
const row = (cells) => `| ${cells.join(" | ")} |`;

export const progressLine = ({ task, arm, fault, seconds, tokens, agents }) =>
  `${task} ${arm}: ${fault ? `failed (${fault})` : "passed"}; ${count(seconds)} s, ${count(tokens)} tokens, ${agents} sub-agents`;

/** A Markdown table of totals, for each group and for all. */
export function table(results) {
  const head = ["Group", "Arm", "Passed", "Out of time", "Seconds", "Tokens", "Tool calls", "Sub-agents"];
  const groups = [...new Set(results.map(({ group }) => group)), "all"];
  const rows = groups.flatMap((group) =>
    ARMS.map((arm) => {
      const own = results.filter((each) => each.arm === arm && [each.group, "all"].includes(group));
      const total = (key) => count(own.reduce((sum, each) => sum + Number(each[key]), 0));
      const totals = ["timedOut", "seconds", "tokens", "calls", "agents"].map(total);
      return row([group, arm, `${total("passed")} of ${own.length}`, ...totals]);
    }),
  );
  return [row(head), `|${"---|".repeat(head.length)}`, ...rows].join("\n");
}
