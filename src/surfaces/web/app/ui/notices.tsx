import { CircleAlert, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";

/** Shows nothing without a text. */
export function Problem({ text }: { text: string | undefined }): ReactNode {
  if (!text) return null;
  return (
    <p className="problem" role="alert">
      <CircleAlert />
      <span>{text}</span>
    </p>
  );
}

export function Empty(props: { icon: LucideIcon; title: string; children?: ReactNode }): ReactNode {
  return (
    <div className="empty">
      <props.icon />
      <h2>{props.title}</h2>
      {props.children}
    </div>
  );
}
