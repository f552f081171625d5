import { useEffect, useRef, useState } from "react";
import { type Agent, type MapRow, mapOf } from "../../../../protocol/index.ts";
import { messageOf } from "../../../../util/index.ts";
import { useSession } from "../session/context.ts";
import type { ItemQuery } from "./item-query.ts";

export const ROWS_A_PAGE = 50;
const LEAST_REST_MS = 500;
/** The process that answers is also running the map, so a slow read is repeated less often. */
const REST_PER_READ = 3;

export interface PageOfRows {
  /** The last answer, which stays while the next one loads or fails. */
  rows?: MapRow[];
  /** The index at which the next page starts. */
  next?: number;
  /** The one that it answers. */
  query?: ItemQuery;
  problem?: string;
}

/** One page of rows, which is read again as the map goes on: one request at a time, with a rest after each. */
export function useRows(agent: Agent, query: ItemQuery): PageOfRows {
  const session = useSession();
  const [page, setPage] = useState<PageOfRows>({});
  const refresh = useRef(() => {});
  const { id } = agent;
  const { counts, next, activeIds, retry } = mapOf(agent);
  const version = JSON.stringify([counts, next, activeIds.length, retry]);
  const isReachable = session.connection === "connected" && !session.isUnfinished;

  // It comes first, so that it does nothing on the first render.
  // biome-ignore lint/correctness/useExhaustiveDependencies: a new version is a reason to ask again
  useEffect(() => void (isReachable && refresh.current()), [version, isReachable]);

  useEffect(() => {
    let [isWanted, isBusy, isStale, isAnswered, failures] = [true, false, false, false, 0];
    async function read(): Promise<void> {
      const { from, filter } = query;
      try {
        const { rows = [] } = await session.send({ type: "rows", map: id, from, filter, limit: ROWS_A_PAGE + 1 });
        [isAnswered, failures] = [true, 0];
        if (isWanted) setPage({ rows: rows.slice(0, ROWS_A_PAGE), next: rows[ROWS_A_PAGE]?.index, query });
      } catch (error) {
        // `flotilla map` exits as its last item ends, which can be in the middle of a read.
        if (++failures === 1) isStale = true;
        else if (isWanted) setPage((last) => ({ ...last, problem: messageOf(error) }));
      }
    }
    refresh.current = async () => {
      isStale = true;
      if (isBusy) return;
      isBusy = true;
      do {
        isStale = false;
        const began = Date.now();
        await read();
        const restMs = Math.max(LEAST_REST_MS, REST_PER_READ * (Date.now() - began));
        await new Promise((resolve) => setTimeout(resolve, restMs));
        // A session that has just been interrupted is not opened again unasked.
      } while (isStale && isWanted && (!session.isUnfinished || !isAnswered));
      isBusy = false;
    };
    refresh.current();
    return () => {
      isWanted = false;
    };
  }, [session, id, query]);

  return page;
}
