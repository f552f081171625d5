// Starts sub-agents from code, one for each folder named on the command line, with no orchestrator in between.
import { openSession } from "flotilla-agents";

const session = await openSession({ settings: { budget: { tokens: 500_000 } } });

const agents = await Promise.all(
  process.argv
    .slice(2)
    .map((folder) =>
      session.delegate({ agent: "explore", description: folder, task: `Say in two sentences what ${folder} is for.` }),
    ),
);
for (const agent of agents) {
  const { description, status, result, reason } = await agent.result;
  console.log(`${description}: ${status === "completed" ? result : `${status}, ${reason}`}`);
}
await session.close();
