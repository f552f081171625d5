// Checks, from the requests alone, that a contender did the whole workload.
import { FILES_PER_AGENT, fileLines, filePath, range, reportDeltas } from "../workload.mjs";
import { MAIN, textFrom } from "./script.mjs";

export function audit(requests, agentCount) {
  const find = (agent, step) => requests.find((request) => request.agent === agent && request.step === step);
  const toolResults = (agent, step) => textFrom("tool", find(agent, step)?.body.messages ?? []);
  const problems = [];

  const expected = 2 + agentCount * (FILES_PER_AGENT + 1);
  if (requests.length !== expected) problems.push(`made ${requests.length} requests instead of ${expected}`);
  if (requests.some(({ body }) => !body.stream)) problems.push("made a request without streaming");

  const seenByMain = toolResults(MAIN, 1);
  for (const part of range(agentCount)) {
    const seenBySubAgent = toolResults(part, FILES_PER_AGENT);
    for (const file of range(FILES_PER_AGENT)) {
      // Line by line, because a contender may number the lines.
      const complete = fileLines(part, file).every((line) => seenBySubAgent.includes(line));
      if (!complete) problems.push(`did not send back all of ${filePath(part, file)}`);
    }
    const report = reportDeltas(part).join("").trim();
    if (!seenByMain.includes(report)) problems.push(`did not give the main agent the report on part ${part}`);
  }

  return {
    problems,
    model: requests[0]?.body.model,
    firstRequestAt: requests[0]?.receivedAt,
    mainRequestBytes: find(MAIN, 0)?.bytes,
    subAgentRequestBytes: find(0, 0)?.bytes,
  };
}
