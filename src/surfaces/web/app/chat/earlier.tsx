import { type MouseEvent, type ReactNode, useState } from "react";
import { flushSync } from "react-dom";

/** A long transcript opens as fast as a short one, since only its end is drawn. */
const ROWS_A_PAGE = 120;

/** The first of `count` rows to draw, and the button that goes above it. */
export function useEarlier(count: number): [first: number, button: ReactNode] {
  const [first, setFirst] = useState(Math.max(0, count - ROWS_A_PAGE));

  function showMore({ currentTarget }: MouseEvent): void {
    const wasFirst = currentTarget.nextElementSibling;
    flushSync(() => setFirst(Math.max(0, first - ROWS_A_PAGE)));
    wasFirst?.scrollIntoView({ block: "center" });
  }

  return [
    first,
    first > 0 && (
      <button key="earlier" type="button" className="button earlier" onClick={showMore}>
        Show earlier
      </button>
    ),
  ];
}
