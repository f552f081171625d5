import { useEffect, useState } from "react";

/** The time, which renders the component again at each `intervalMs` while `isTicking`. */
export function useNow(isTicking: boolean, intervalMs = 1000): number {
  const [, tick] = useState(0);
  useEffect(() => {
    const timer = isTicking ? setInterval(() => tick((count) => count + 1), intervalMs) : undefined;
    return () => clearInterval(timer);
  }, [isTicking, intervalMs]);
  return Date.now();
}

/** As in now, 5m, 3h and 12d. */
export function formatAge(ms: number): string {
  const minutes = Math.floor(ms / 60_000);
  if (minutes < 1) return "now";
  if (minutes < 60) return `${minutes}m`;
  return minutes < 24 * 60 ? `${Math.floor(minutes / 60)}h` : `${Math.floor(minutes / 24 / 60)}d`;
}
