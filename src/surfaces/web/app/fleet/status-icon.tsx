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
import type { DisplayStatus } from "./display-status.ts";

const STATUS_STYLES: Record<DisplayStatus, [icon: LucideIcon, tone: string]> = {
  queued: [CircleDashed, "plain"],
  running: [CircleDot, "accent"],
  waiting: [Hourglass, "plain"],
  paused: [CirclePause, "plain"],
  unfinished: [CircleDashed, "plain"],
  pending: [CircleDashed, "plain"],
  "needs you": [Hand, "attention"],
  completed: [CircleCheck, "good"],
  incomplete: [CircleAlert, "attention"],
  failed: [CircleX, "bad"],
  stopped: [CircleStop, "plain"],
};

export const toneOf = (displayStatus: DisplayStatus): string => STATUS_STYLES[displayStatus][1];

export function StatusIcon({ status }: { status: DisplayStatus }): ReactNode {
  const [Icon, tone] = STATUS_STYLES[status];
  return <Icon className={`toned ${tone}`} />;
}

/** Show only one at a time: a spinner on each of many cards drops frames. */
export function Spinner(): ReactNode {
  // A browser rotates an HTML element without repainting it, which it does not do for SVG.
  return (
    <span className="spinner">
      <LoaderCircle />
    </span>
  );
}
