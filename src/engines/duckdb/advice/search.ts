import type { MeasuredCandidate, Ordering } from "../../../core/advice.js";
import { MARGIN } from "./recommend.js";

/** So many of the best orders go on to larger row groups. */
const FINALISTS = 3;

/**
 * Tries every order at the finest groups, where orders differ most and footers cost them all the same. Larger groups
 * save on footers and skip less, so once they have begun to lose they go on losing. False if the deadline came first.
 */
export async function search(
  orders: Ordering[],
  [finest = 0, ...larger]: number[],
  attempt: (order: Ordering, size: number) => Promise<MeasuredCandidate>,
  deadline: number,
): Promise<boolean> {
  const heats: MeasuredCandidate[] = [];
  for (const order of orders) {
    if (performance.now() > deadline) return false;
    heats.push(await attempt(order, finest));
  }
  for (const { order, bytes_read } of heats.sort((a, b) => a.bytes_read - b.bytes_read).slice(0, FINALISTS)) {
    let fewest = bytes_read;
    for (const size of larger) {
      if (performance.now() > deadline) return false;
      const { bytes_read } = await attempt(order, size);
      if (bytes_read > (1 + MARGIN) * fewest) break;
      fewest = Math.min(fewest, bytes_read);
    }
  }
  return true;
}
