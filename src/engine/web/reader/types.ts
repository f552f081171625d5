// The messages to and from the reader's worker thread.

export interface Download {
  url: string;
  /** In lower case. */
  contentType: string;
  bytes: Uint8Array;
}

export type ConversionResult = { markdown: string } | { problem: string };
