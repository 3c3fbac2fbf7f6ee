/** A token bucket that holds time: work may take `share` of the clock, after a first `burstMs`. */
export class TimeAllowance {
  private balanceMs: number;
  private updatedAt = performance.now();

  constructor(
    private readonly share: number,
    private readonly burstMs: number,
  ) {
    this.balanceMs = burstMs;
  }

  /** Work is never cut short. It runs up a debt, and the next piece waits until that is paid. */
  get available(): boolean {
    this.refill();
    return this.balanceMs > 0;
  }

  spend(milliseconds: number): void {
    this.refill();
    this.balanceMs -= milliseconds;
  }

  private refill(): void {
    const now = performance.now();
    this.balanceMs = Math.min(this.burstMs, this.balanceMs + (now - this.updatedAt) * this.share);
    this.updatedAt = now;
  }
}
