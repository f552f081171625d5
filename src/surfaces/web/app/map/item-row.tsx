import type { ReactNode } from "react";
import {
  activityOf,
  awaitsWorker,
  describeItem,
  describeOutcome,
  formatCost,
  shortWorker,
  workerOfRow,
} from "../../../../display/index.ts";
import { type Agent, isLive, itemIdOf, type MapRow, runOf, tokensOf } from "../../../../protocol/index.ts";
import { capitalized } from "../../../../text/index.ts";
import { displayStatusOf } from "../fleet/display-status.ts";
import { StatusIcon, toneOf } from "../fleet/status-icon.tsx";
import { useSession } from "../session/context.ts";
import { panelOf } from "../session/overlays.ts";
import { passingFocusTo } from "../ui/keyboard.ts";
import { useSignal } from "../ui/signal.ts";

const LONGEST_RESULT = 300;

/** A row leaves a filtered table when its status changes. */
const passFocus = passingFocusTo((body) => body.querySelector("button") ?? body.closest(".items-scroller"));

export function ItemRow({ map, row }: { map: Agent; row: MapRow }): ReactNode {
  const session = useSession();
  const id = itemIdOf(map.id, row.index);
  const panel = useSignal(panelOf(session));
  const agent = session.state.agents[id];
  // The state is newer than the row, for as long as it has the item.
  const live = agent && isLive(agent) ? agent : undefined;
  const status = live ? displayStatusOf(session, live) : row.status;
  const doing = live && status === "running" ? capitalized(activityOf(session.view, live)) : "";
  const outcome = live
    ? awaitsWorker(runOf(live))
      ? "Waiting for a worker"
      : doing
    : describeOutcome(row, LONGEST_RESULT);
  const worker = shortWorker(workerOfRow(session.state, map, row));
  const result = [worker && `On ${worker}`, outcome].filter(Boolean).join(" · ");
  const { usage } = live ?? row;
  const name = (
    <>
      <span className="ref">
        {map.ref}.{row.index}
      </span>{" "}
      <span className="clip" title={describeItem(row.item)}>
        {describeItem(row.item)}
      </span>
    </>
  );
  return (
    <tr ref={passFocus} data-status={status} aria-current={typeof panel === "object" && panel?.agent === id}>
      <td>
        {agent || status !== "pending" ? (
          <button type="button" className="item-name" data-stop onClick={() => panelOf(session).set({ agent: id })}>
            {name}
          </button>
        ) : (
          <span className="item-name">{name}</span>
        )}
      </td>
      <td className={`toned ${toneOf(status)}`}>
        <StatusIcon status={status} /> {capitalized(status)}
      </td>
      <td>{result && <span className="item-result">{result}</span>}</td>
      <td>{tokensOf(usage) > 0 && formatCost(usage)}</td>
    </tr>
  );
}
