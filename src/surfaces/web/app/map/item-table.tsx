import { ChevronLeft, ChevronRight } from "lucide-react";
import { type ReactNode, useLayoutEffect, useRef } from "react";
import { type Agent, mapOf } from "../../../../protocol/index.ts";
import { parseAmount } from "../../../../text/index.ts";
import { useSession } from "../session/context.ts";
import { moveFocus } from "../ui/keyboard.ts";
import { Problem } from "../ui/notices.tsx";
import { useSignal } from "../ui/signal.ts";
import { type ItemQuery, queryOf } from "./item-query.ts";
import { ItemRow } from "./item-row.tsx";
import { ROWS_A_PAGE, useRows } from "./use-rows.ts";

/** One page of a map's items. The page holds no others, so any length of list costs the same. */
export function ItemTable({ agent }: { agent: Agent }): ReactNode {
  const wanted = queryOf(useSession(), agent.id);
  const query = useSignal(wanted);
  const { rows, next, problem, query: shown } = useRows(agent, query);
  const scroller = useRef<HTMLDivElement>(null);
  // biome-ignore lint/correctness/useExhaustiveDependencies: another page starts at its top
  useLayoutEffect(() => void scroller.current?.scrollTo(0, 0), [shown]);
  return (
    <div className="items">
      <div ref={scroller} className="items-scroller" tabIndex={0}>
        <table aria-label={`Items of ${agent.ref}`} aria-busy={shown !== query && !problem} onKeyDown={moveFocus}>
          <thead>
            <tr>
              <th>Item</th>
              <th>Status</th>
              <th>Result</th>
              <th>Cost</th>
            </tr>
          </thead>
          <tbody>
            {rows?.map((row) => (
              <ItemRow key={row.index} map={agent} row={row} />
            ))}
          </tbody>
        </table>
        {!rows && !problem && <p className="muted">Reading the items…</p>}
        {rows?.length === 0 && <p className="muted">No item{shown?.from ? " from here on" : ""} has that status.</p>}
      </div>
      <Problem text={problem} />
      {(query.from > 0 || next !== undefined) && (
        <Pager agent={agent} query={query} next={shown === query ? next : undefined} onQuery={wanted.set} />
      )}
    </div>
  );
}

interface PagerProps {
  agent: Agent;
  query: ItemQuery;
  next: number | undefined;
  onQuery(query: ItemQuery): void;
}

function Pager({ agent, query: { filter, from, earlier }, next, onQuery }: PagerProps): ReactNode {
  const last = mapOf(agent).spec.total - 1;
  const forward = (index: number) => onQuery({ filter, from: index, earlier: filter ? [...earlier, from] : [] });
  const back = () =>
    onQuery({
      filter,
      from: filter ? (earlier.at(-1) ?? 0) : Math.max(0, from - ROWS_A_PAGE),
      earlier: earlier.slice(0, -1),
    });

  function jump(typed: string): void {
    const digits = typed.trim().replace(`${agent.ref}.`, "").replaceAll(",", "");
    const index = digits === "0" ? 0 : parseAmount(digits);
    if (index !== undefined) forward(Math.min(Math.floor(index), last));
  }

  // A disabled button would drop the focus.
  const button = (content: ReactNode, onClick: (() => void) | undefined) => (
    <button type="button" className="button quiet" aria-disabled={!onClick} onClick={onClick}>
      {content}
    </button>
  );

  return (
    <div className="row pager">
      <input
        className="input"
        inputMode="numeric"
        enterKeyHint="go"
        aria-label="Go to an item by its number"
        placeholder="Go to number…"
        onKeyDown={({ key, currentTarget }) => key === "Enter" && jump(currentTarget.value)}
      />
      {button(
        <>
          <ChevronLeft /> Previous
        </>,
        from > 0 ? back : undefined,
      )}
      {button(
        <>
          Next <ChevronRight />
        </>,
        next === undefined ? undefined : () => forward(next),
      )}
    </div>
  );
}
