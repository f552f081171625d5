// Conversations that change files, for the tests of every surface.

import type { ChatOptions } from "./chat.ts";
import type { openWorld } from "./cli.ts";
import { makeRepository } from "./git.ts";
import { calling, delegating } from "./wired.ts";

const running = (command: string) => calling(["run_command", { command }]);
const awaited = (name: string, input: object = {}) => delegating(name, { background: false, ...input });

/** The message "edit it" changes a.txt from "old" to "new". */
export const EDITING: ChatOptions = {
  files: { "a.txt": "same\nold\n" },
  settings: { permissions: { allow: ["run_command"] } },
  on: { "edit it": running("printf 'same\\nnew\\n' > a.txt") },
};

/** At the first message a1 conflicts, a3 overwrites the work of a2, and the commands of a4 and a5 overlap. */
export async function withTrouble<Opened extends { world: Awaited<ReturnType<typeof openWorld>> }>(
  open: (options: ChatOptions) => Promise<Opened>,
): Promise<Opened> {
  const done = { text: "Done." };
  const meeting = (own: string, other: string) => running(`touch ${own}; until [ -e ${other} ]; do sleep 0.02; done`);
  const opened: Opened = await open({
    ...EDITING,
    scripts: {
      main: [
        calling(awaited("clash", { isolation: "worktree" })),
        calling(awaited("writer")),
        calling(awaited("clumsy")),
        calling(awaited("left"), awaited("right")),
        { text: "All over." },
      ],
      clash: [
        running("echo theirs > a.txt"),
        () => {
          opened.world.write("a.txt", "mine\n");
          return done;
        },
      ],
      writer: [calling(["create_file", { path: "b.txt", content: "precious\n" }]), done],
      clumsy: [running("echo gone > b.txt"), done],
      left: [meeting("left", "right"), done],
      right: [meeting("right", "left"), done],
    },
  });
  makeRepository(opened.world);
  return opened;
}
