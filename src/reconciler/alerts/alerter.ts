import type { Log } from "../../core/log.js";
import type { Secret } from "../../core/secret.js";
import { claimNotice, markDelivered, retryLater } from "../../store/alerts/outbox.js";
import type { Store } from "../../store/schema.js";
import { takeTurn, wasTakenWithin } from "../../store/turns.js";
import { Loop } from "../loop.js";
import { announceIncidents, announceThresholds } from "./announce.js";
import { measureTrends } from "./measure-trends.js";
import { alertRules, type Thresholds } from "./rules.js";
import { slackMessage } from "./slack-message.js";
import { postToWebhook, TIMEOUT_SECONDS } from "./webhook.js";

const POLL_MS = 250;
const WATCH_MS = 2000;
const TRENDS_SECONDS = 60;
const THRESHOLDS_SECONDS = 5;
const LEASE_SECONDS = TIMEOUT_SECONDS + 5;
const MAX_BACKOFF_SECONDS = 60;

export interface AlertSettings extends Thresholds {
  webhook?: Secret;
  /** Where people reach the service, for the links in alerts. */
  externalUrl?: string;
}

/** Measures trends for every path, and feeds the webhook if there is one. Any number can share a store. */
export class Alerter {
  private readonly loops: Loop[];
  private request?: AbortController;

  constructor(
    private readonly store: Store,
    private readonly settings: AlertSettings & { externalUrl: string },
    private readonly log: Log,
  ) {
    const { webhook } = settings;
    const rules = alertRules(settings);
    const watch = async (): Promise<number> => {
      if (await takeTurn(store, "trends", TRENDS_SECONDS)) await measureTrends(store);
      if (webhook && (await takeTurn(store, "thresholds", THRESHOLDS_SECONDS))) await announceThresholds(store, rules);
      return WATCH_MS;
    };
    this.loops = [new Loop("the watch on thresholds", watch, log)];
    if (!webhook) return;
    const notify = async (): Promise<number> => {
      await announceIncidents(store, rules);
      return (await this.deliverOne(webhook)) ? 1 : POLL_MS;
    };
    this.loops.push(new Loop("the webhook", notify, log));
  }

  /** A request that is under way is dropped, and its notice is sent again. */
  async stop(): Promise<void> {
    await Promise.all(this.loops.map((loop) => loop.stop(() => this.request?.abort())));
  }

  /** False if there was nothing to send. */
  private async deliverOne(webhook: Secret): Promise<boolean> {
    const parcel = await claimNotice(this.store, LEASE_SECONDS);
    if (!parcel) return false;
    this.request = new AbortController();
    if (this.loops.some(({ isStopping }) => isStopping)) this.request.abort();
    const refusal = await postToWebhook(webhook, slackMessage(parcel, this.settings.externalUrl), this.request.signal);
    const { id, attempts, notice } = parcel;
    const fields = { notice: id, alert: notice.alert, status: notice.status, incident: notice.incident, attempts };
    if (refusal) {
      const { failure, retryAfterSeconds } = refusal;
      const seconds = retryAfterSeconds ?? Math.min(2 ** (attempts - 1), MAX_BACKOFF_SECONDS);
      await retryLater(this.store, parcel, { failure, seconds, holdsAll: retryAfterSeconds !== undefined });
      this.log.warn({ ...fields, failure, seconds }, "the webhook did not take a notice, which will be sent again");
    } else {
      await markDelivered(this.store, parcel);
      this.log.info(fields, "the webhook took a notice");
    }
    return true;
  }
}

/** Whether a reconciler with a webhook is running, in any process. */
export function isWebhookServed(store: Store): Promise<boolean> {
  return wasTakenWithin(store, "thresholds", 4 * THRESHOLDS_SECONDS);
}
