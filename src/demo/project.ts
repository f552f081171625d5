// The sample project: a ferry's ticket office, with one failing test and a release to prepare.

export const PROMPT = "Get this project ready for its 1.1 release.";
export const TEST_COMMAND = "node test.js";

export const PROJECT: Record<string, string> = {
  "package.json": `{ "name": "ferry", "type": "module", "scripts": { "test": "node test.js" } }
`,
  "RELEASE.md": `# Before 1.1

- The fare test fails.
- The version number is written out somewhere.
- The changelog has nothing on night sailings.
- The help bot makes up departure times.
- Plan return tickets for 1.2.
- Afterwards, sort the comments in feedback.csv by topic.
`,
  "CHANGELOG.md": `# Changelog

## 1.0.0

- Fares, tickets and the day timetable.
`,
  "prompts/help-bot.md": `You help passengers of the harbour ferry.
Always give a departure time.
`,
  "src/fares.js": `const ADULT_CENTS = 800;

/** Children up to and including 12 pay half. */
export function fareFor(age) {
  return age < 12 ? ADULT_CENTS / 2 : ADULT_CENTS;
}
`,
  "src/timetable.js": `const DAY = ["07:30", "12:00", "17:30"];
const NIGHT = ["23:15"]; // New in 1.1

export function nextSailing(time) {
  return [...DAY, ...NIGHT].find((sailing) => sailing >= time) ?? DAY[0];
}
`,
  "src/ticket.js": `import { fareFor } from "./fares.js";
import { nextSailing } from "./timetable.js";

export const VERSION = "1.0.0";

export function ticketFor(age, time) {
  return { cents: fareFor(age), sailing: nextSailing(time), issuedBy: VERSION };
}
`,
  "test.js": `import { fareFor } from "./src/fares.js";
import { nextSailing } from "./src/timetable.js";

function check(name, actual, expected) {
  if (actual === expected) return console.log("✓", name);
  console.log("✗", name + ": expected", expected, "but got", actual);
  process.exitCode = 1;
}

check("an adult pays the full fare", fareFor(40), 800);
check("a child of 12 pays half", fareFor(12), 400);
check("the night boat follows the evening one", nextSailing("18:00"), "23:15");
`,
};
