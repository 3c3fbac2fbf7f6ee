import { parentPort } from "node:worker_threads";
import { ShareAuditor } from "./audit-share.js";
import { isRemote, type Share } from "./job.js";

const auditor = new ShareAuditor();
let queue = Promise.resolve();

parentPort?.on("message", (shares: Share[]) => {
  // A download need not wait for its turn, though its answer does.
  const started = isRemote(shares) ? auditor.audit(shares) : undefined;
  queue = queue.then(async () => parentPort?.postMessage(await (started ?? auditor.audit(shares))));
});
