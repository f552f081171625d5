import { type RefObject, useLayoutEffect, useRef, useState } from "react";

const NEAR_END_PX = 24;

export interface Following {
  /** For an element that scrolls, and has one child. */
  ref: RefObject<HTMLDivElement | null>;
  isFollowing: boolean;
  follow(): void;
}

/** What a click there unfolds. A button that unfolds something has the same parent as it. */
const unfoldedBy = (target: Element): Element | null | undefined =>
  target.closest('[aria-expanded="false"], details:not([open]) > summary')?.parentElement ??
  target.closest(".status-filters button")?.closest("article");

/** Keeps the end in sight as the content grows, until the user scrolls up or unfolds something. */
export function useFollowing(): Following {
  const ref = useRef<HTMLDivElement>(null);
  const control = useRef(() => {});
  const [isFollowing, setShown] = useState(true);

  useLayoutEffect(() => {
    const scroller = ref.current;
    if (!scroller?.firstElementChild) return;
    let [follows, lastTop] = [true, 0];
    const isAtEnd = () => scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < NEAR_END_PX;
    const set = (next: boolean) => {
      follows = next;
      setShown(next);
    };
    const settle = () => {
      if (follows) scroller.scrollTop = scroller.scrollHeight;
      lastTop = scroller.scrollTop;
      set(isAtEnd());
    };
    const listening = new AbortController();
    const onScroll = () => {
      // Growth alone can leave the end out of sight for a frame, so only a move upward counts as leaving it.
      if (isAtEnd() || scroller.scrollTop < lastTop) set(isAtEnd());
      lastTop = scroller.scrollTop;
    };
    const onClick = ({ target }: Event) => {
      const unfolding = target instanceof Element && unfoldedBy(target);
      if (!unfolding) return;
      follows = false;
      requestAnimationFrame(() => unfolding.scrollIntoView({ block: "nearest" }));
    };
    scroller.addEventListener("scroll", onScroll, listening);
    scroller.addEventListener("click", onClick, listening);
    const sizes = new ResizeObserver(settle);
    for (const element of [scroller, scroller.firstElementChild]) sizes.observe(element);
    control.current = () => {
      follows = true;
      settle();
    };
    return () => {
      listening.abort();
      sizes.disconnect();
    };
  }, []);

  return { ref, isFollowing, follow: () => control.current() };
}
