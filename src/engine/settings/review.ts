// A project's settings that need trust, as they were read at one moment, and the user's answer about exactly those.

import type { Entry } from "./entry.ts";
import { digest, readFolderRecord, updateFolderRecord } from "./folder-record.ts";
import { describeEntry, fingerprintOf } from "./trust.ts";

export interface TrustReview {
  folder: string;
  /** `isNew` sets one apart from others that were trusted before. */
  settings: { text: string; isNew: boolean }[];
  status: "trusted" | "declined" | "undecided";
  trust(): void;
  decline(): void;
}

export function reviewOf(privileged: readonly Entry[], home: string, folder: string): TrustReview {
  const fingerprints = privileged.map(fingerprintOf);
  const together = digest(fingerprints.toSorted().join());
  const { trusted, declined } = readFolderRecord(home, folder);
  const isTrusted = (entry: Entry) => trusted.includes(fingerprintOf(entry));
  const wasTrusted = privileged.some(isTrusted);
  return {
    folder,
    settings: privileged.map((entry) => ({ text: describeEntry(entry), isNew: wasTrusted && !isTrusted(entry) })),
    status: privileged.every(isTrusted) ? "trusted" : declined === together ? "declined" : "undecided",
    trust: () =>
      updateFolderRecord(home, folder, (record) => ({ ...record, trusted: fingerprints, declined: undefined })),
    decline: () => updateFolderRecord(home, folder, (record) => ({ ...record, declined: together })),
  };
}
