import {
  CircleAlert,
  CircleCheck,
  CircleDashed,
  CircleDot,
  CirclePause,
  CircleStop,
  CircleX,
  Hand,
  Hourglass,
  LoaderCircle,
  type LucideIcon,
} from "lucide-react";
import type { ReactNode } from "react";
import type { Standing } from "./standing.ts";

const LOOKS: Record<Standing, [icon: LucideIcon, tone: string]> = {
  queued: [CircleDashed, "plain"],
  running: [CircleDot, "accent"],
  waiting: [Hourglass, "plain"],
  paused: [CirclePause, "plain"],
  unfinished: [CircleDashed, "plain"],
  "needs you": [Hand, "attention"],
  completed: [CircleCheck, "good"],
  incomplete: [CircleAlert, "attention"],
  failed: [CircleX, "bad"],
  stopped: [CircleStop, "plain"],
};

export const toneOf = (standing: Standing): string => LOOKS[standing][1];

export function StatusIcon({ status }: { status: Standing }): ReactNode {
  const [Icon, tone] = LOOKS[status];
  return <Icon className={`toned ${tone}`} />;
}

/** For one place at a time: one on each of 48 cards made every frame late. */
export function Spinner(): ReactNode {
  // A browser turns an HTML element without painting it again, which it does not do for SVG.
  return (
    <span className="spinner">
      <LoaderCircle />
    </span>
  );
}
