// Takes back the user's latest turns.

import { namesOf } from "../../../display/index.ts";
import { liveAgents, misuse, refusal } from "../../../protocol/index.ts";
import { counted, oneLine } from "../../../text/index.ts";
import { keywordIn } from "../../../util/index.ts";
import { changesIn, changesSince, isCopied, namesIn, rewindEvents, takeBack, turnsOf } from "../../changes/index.ts";
import { noteTo } from "../../journal/index.ts";
import { checkWorkspace } from "../../workspace/index.ts";
import type { Handlers } from "../context.ts";
import { caveatsOf, explaining, logOf, untilCollected } from "./change-log.ts";
import { rewindMenu, typedOut } from "./rewind-menu.ts";

const FILES_STAYED =
  "The user took back later turns of this conversation, but not their changes to files. Read a file again before you rely on it.";

export const rewindCommand: Handlers<"rewind"> = {
  async rewind(services, which?: string, what?: string) {
    const { ledger, workspaces } = services;
    const { state } = ledger;
    const turns = turnsOf(ledger);
    if (turns.length === 0) throw refusal("There is no turn to take back.");
    const menu = rewindMenu(turns, which, what);
    if (menu) return menu;
    const [count = "", scope] = typedOut(turns, which, what);
    if (!/^[1-9]\d*$/.test(count) || (scope && !keywordIn(["chat"], scope)))
      throw misuse("Usage: /rewind [n] [chat], where n is a number of turns.");
    const turn = turns[Number(count) - 1];
    if (!turn) throw refusal(`This conversation has only ${counted(turns.length, "turn")}. /rewind lists them.`);
    const check = () => {
      const live = liveAgents(state).filter(({ item }) => !item);
      if (live.length > 0)
        throw refusal(
          `A rewind needs the work to have ended, and ${namesOf(live)} has not. Wait, or end it with /stop.`,
        );
      if (turnsOf(ledger)[0]?.seq !== turns[0]?.seq) throw refusal("A new message has come meanwhile. Try again.");
    };
    check();
    await untilCollected(services);
    const events = () => rewindEvents(ledger, { toSeq: turn.seq, turns: Number(count) });
    const rewound = `Rewound to before "${oneLine(turn.text, 60)}".`;
    if (scope) {
      ledger.commit([...events(), noteTo(state.mainId, FILES_STAYED)]);
      return { text: `${rewound} The files stay as they are.`, draft: turn.text };
    }
    checkWorkspace(state.cwd);
    const selection = changesSince(await logOf(services), state.cwd, turn.seq);
    const changes = changesIn(selection.certain);
    const runs = [
      ...new Map(
        selection.certain.flatMap(({ authors }) => authors).map((each) => [`${each.agent} ${each.run}`, each]),
      ).values(),
    ];
    const undoing = {
      purpose: "rewind",
      root: state.cwd,
      agent: state.mainId,
      fromSeq: turn.seq,
      runs,
      events: events(),
      check,
    } as const;
    const remark = await explaining(
      `Nothing was rewound; /rewind ${count} chat leaves the files alone.`,
      takeBack(ledger, workspaces, selection, undoing),
    );
    const copied =
      isCopied(ledger, turn) && "What was changed before the fork stays: rewind the original session for that.";
    const nothing = !copied && selection.gaps.length === 0 && "No file had to be restored.";
    const restored = changes.length > 0 ? `Restored ${namesIn(changes)}.` : nothing;
    return {
      text: [rewound, restored, remark, copied, ...caveatsOf(services, selection, true)].filter(Boolean).join(" "),
      draft: turn.text,
    };
  },
};
