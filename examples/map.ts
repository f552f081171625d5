// Sorts tickets into kinds, with one cheap request for each, and a typed row for each.
import { openSession } from "flotilla-agents";
import * as z from "zod";

const session = await openSession();
const map = await session.map({
  agent: "answer",
  task: "Is this ticket a bug or a wish? {{title}}",
  items: [{ title: "It crashes at the start" }, { title: "Please add a dark theme" }],
  outputSchema: z.object({ kind: z.enum(["bug", "wish"]) }),
});
for await (const { index, output, reason } of map.rows()) console.log(index, output?.kind ?? reason);
await session.close();
