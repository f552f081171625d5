import { Bug } from "lucide-react";
import { Component, type ReactNode } from "react";
import { messageOf } from "../../../../util/index.ts";
import { Empty } from "../ui/notices.tsx";
import { Page } from "./page.tsx";

interface Props {
  /** A new path clears the error. */
  path: string;
  children: ReactNode;
}

/** Keeps the sidebar working when a page cannot be drawn. */
export class ErrorBoundary extends Component<Props, { problem?: string }> {
  override state: { problem?: string } = {};

  static getDerivedStateFromError(error: unknown): { problem: string } {
    return { problem: messageOf(error) };
  }

  override componentDidUpdate({ path }: Props): void {
    if (path !== this.props.path) this.setState({ problem: undefined });
  }

  override render(): ReactNode {
    if (this.state.problem === undefined) return this.props.children;
    return (
      <Page title="Error">
        <Empty icon={Bug} title="This page could not be drawn">
          <p>{this.state.problem}</p>
          <p>The agents are not affected. Reload to try again.</p>
        </Empty>
      </Page>
    );
  }
}
