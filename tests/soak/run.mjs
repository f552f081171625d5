// npm run soak -- [kills] [seed]
import { startVitest } from "vitest/node";

const [kills = 200, seed = 1] = process.argv.slice(2).map(Number);
if (![kills, seed].every((number) => Number.isSafeInteger(number) && number > 0)) {
  console.error("Usage: npm run soak -- [kills] [seed], both whole numbers above 0");
  process.exit(2);
}
await startVitest("test", [], {
  include: ["tests/soak/kills.soak.ts"],
  provide: { kills, seed },
  watch: false,
  disableConsoleIntercept: true,
});
