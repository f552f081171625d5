import { useEffect, useState } from "react";
import type { SessionListing } from "../../../../protocol/index.ts";
import { messageOf } from "../../../../util/index.ts";
import { api } from "../net/api.ts";

const TYPING_MS = 200;

interface Search {
  found: SessionListing[];
  isBusy: boolean;
  problem?: string;
}

/** Titles match at once, and folders and conversations when the server has answered. */
export function useSearch(list: readonly SessionListing[], typed: string): Search {
  const words = typed.trim();
  const [answer, setAnswer] = useState<{ words: string; ids?: Set<string>; problem?: string }>();
  useEffect(() => {
    if (!words) return setAnswer(undefined);
    let isWanted = true;
    const ask = () =>
      api.get<SessionListing[]>(`/sessions?search=${encodeURIComponent(words)}`).then(
        (found) => isWanted && setAnswer({ words, ids: new Set(found.map(({ id }) => id)) }),
        (error) => isWanted && setAnswer({ words, problem: messageOf(error) }),
      );
    const timer = setTimeout(ask, TYPING_MS);
    return () => {
      isWanted = false;
      clearTimeout(timer);
    };
  }, [words]);
  const matches = ({ id, title }: SessionListing) =>
    answer?.ids?.has(id) || title.toLowerCase().includes(words.toLowerCase());
  return { found: list.filter(matches), isBusy: words !== (answer?.words ?? ""), problem: answer?.problem };
}
