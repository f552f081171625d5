// Gives the orchestrator a job, and follows its sub-agents. The model comes from your settings.
import { openSession } from "flotilla-agents";

const session = await openSession();
session.subscribe((event) => {
  if (event.type === "run_started" && event.parent) console.log(`${event.ref} started: ${event.description}`);
});

const { status, reason, text } = await session.send("Explain how this project is laid out.");
console.log(status === "completed" ? text : `${status}: ${reason}`);
await session.close();
