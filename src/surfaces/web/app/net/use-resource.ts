import { useCallback, useEffect, useState } from "react";
import { messageOf } from "../../../../util/index.ts";
import { api } from "./api.ts";

export interface Resource<Data> {
  /** The last answer, which stays while the next one loads or fails. */
  data?: Data;
  problem?: string;
  /** For an answer that came another way, such as to a PUT. */
  set(data: Data): void;
}

/** GETs the path if there is one, and again whenever it or `revision` changes. */
export function useResource<Data>(path: string | undefined, revision?: unknown): Resource<Data> {
  const [loaded, setLoaded] = useState<{ data?: Data; problem?: string }>({});
  // biome-ignore lint/correctness/useExhaustiveDependencies: a new revision is a reason to ask again
  useEffect(() => {
    if (!path) return;
    let isWanted = true;
    api.get<Data>(path).then(
      (data) => isWanted && setLoaded({ data }),
      (error) => isWanted && setLoaded(({ data }) => ({ data, problem: messageOf(error) })),
    );
    return () => {
      isWanted = false;
    };
  }, [path, revision]);
  return { ...loaded, set: useCallback((data) => setLoaded({ data }), []) };
}
