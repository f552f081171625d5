// What is said in the terminal's two chats: one with a fleet that streams, and a long one.
export const AGENT_COUNT = 30;
export const DELTAS_PER_SECOND = 50;

export const MESSAGE_COUNT = 2000;
export const CALLS_PER_TURN = 19;
/** A turn is the user's message, a reply and a result for each call, and the last reply. */
export const TURN_COUNT = MESSAGE_COUNT / (2 + 2 * CALLS_PER_TURN);

export const questionFor = (turn) => `Review batch ${turn}, please.`;
export const answerFor = (turn) => `Batch ${turn} is reviewed.`;

export function turnNamedIn(text) {
  const match = /Review batch (\d+),/.exec(text);
  return match ? Number(match[1]) : undefined;
}

export const notePath = (call) => `notes/${call}.txt`;

export const section = (number) => `## Finding ${number}

The **parser** keeps a \`cursor\` for each file, so a retry reads *only* what has changed since the last pass.

- It checks the length before it reads.
- It names the file in every error.

\`\`\`ts
const next = (cursor: number): number => cursor + ${number};
\`\`\`

| Case | Calls |
|---|---|
| Cold | ${number} |

`;
