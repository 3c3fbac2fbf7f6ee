import { parentPort } from "node:worker_threads";
import { ShareAuditor } from "./audit-share.js";
import type { Share } from "./job.js";

const auditor = new ShareAuditor();
let queue = Promise.resolve();

parentPort?.on("message", (shares: Share[]) => {
  queue = queue.then(async () => parentPort?.postMessage(await auditor.audit(shares)));
});
