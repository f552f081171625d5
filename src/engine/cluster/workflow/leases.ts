// Hands out a workflow's share of the budget in small parts, so that its runs together never pass it.
import { type Budget, LEAST_HELD_OUTPUT } from "../../../protocol/index.ts";
import type { Amount } from "../../policy/index.ts";
import type { Lease, LeaseRequest } from "./messages.ts";

const MOST_REQUESTS_A_LEASE = 4;
/** What a reply costs is only a guess until one has come, so until then only so many runs hold a lease. */
const FIRST_LEASES = 2;

export interface Leases {
  /** By the runs that have finished. */
  spent: Amount;
  longestReply: number;
  /** By position. */
  open: Record<number, { spent: Amount; granted: Amount }>;
}

const amount = (of: (unit: keyof Amount) => number): Amount => ({ tokens: of("tokens"), usd: of("usd") });

export const hasRoomFor = (room: Amount, cost: Amount): boolean => room.tokens >= cost.tokens && room.usd >= cost.usd;

export const safeCostOf = ({ least, perToken }: LeaseRequest, longestReply: number): Amount =>
  amount((unit) => least[unit] + perToken[unit] * Math.max(LEAST_HELD_OUTPUT, longestReply));

export const noLeases = (): Leases => ({ spent: amount(() => 0), longestReply: 0, open: {} });

export const holdsUnspent = (lease?: Leases["open"][number]): boolean =>
  lease !== undefined && lease.granted.tokens > lease.spent.tokens;

/** Undefined if there is no room now. As the share nears its end, requests go one by one. */
export function offerFor(leases: Leases, share: Budget, request: LeaseRequest): Lease | undefined {
  const { position, spent, least } = request;
  const others = Object.entries(leases.open).flatMap(([key, lease]) => (Number(key) === position ? [] : lease));
  const holders = others.filter(holdsUnspent).length;
  const longestReply = Math.max(leases.longestReply, request.longestReply);
  const safe = safeCostOf(request, longestReply);
  const free = amount((unit) =>
    others.reduce(
      (room, { granted }) => room - granted[unit],
      (share[unit] ?? Infinity) - leases.spent[unit] - spent[unit],
    ),
  );
  if ((longestReply === 0 && holders >= FIRST_LEASES) || !hasRoomFor(free, holders > 0 ? safe : least))
    return undefined;
  const isAmple =
    longestReply > 0 &&
    hasRoomFor(
      free,
      amount((unit) => safe[unit] * MOST_REQUESTS_A_LEASE * 4 * (holders + 1)),
    );
  const size = isAmple ? MOST_REQUESTS_A_LEASE : 1;
  return { granted: amount((unit) => spent[unit] + Math.min(free[unit], size * safe[unit])), longestReply };
}

/** Notes what a run has spent, and takes back the rest of its lease. */
export function settle(
  leases: Leases,
  { position, spent, longestReply }: Pick<LeaseRequest, "position" | "spent" | "longestReply">,
  granted: Amount = spent,
): void {
  leases.open[position] = { spent, granted };
  leases.longestReply = Math.max(leases.longestReply, longestReply);
}

export function closeLease(leases: Leases, position: number): void {
  leases.spent = amount((unit) => leases.spent[unit] + (leases.open[position]?.spent[unit] ?? 0));
  delete leases.open[position];
}
