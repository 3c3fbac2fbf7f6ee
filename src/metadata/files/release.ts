import { MessageChannel, type MessagePort } from "node:worker_threads";

// Left to the garbage collector, buffers pile up, and each new one is fresh memory that the kernel has to clear and map.
// That took a sixth of an audit's time.

/** Smaller buffers are not worth a message. */
export const SMALLEST_RELEASED = 2 ** 16;

let closedPort: MessagePort | undefined;

/** Frees a buffer now, and leaves every view of it empty. Node 20 has no other way than to send it nowhere. */
export function release({ buffer }: Uint8Array): void {
  if (buffer.byteLength < SMALLEST_RELEASED) return;
  closedPort ??= openAndClose();
  closedPort.postMessage(null, [buffer as ArrayBuffer]);
}

function openAndClose(): MessagePort {
  const { port1: port } = new MessageChannel();
  port.close();
  // glibc keeps freed memory for reuse up to twice the largest block that it has seen freed.
  port.postMessage(null, [new ArrayBuffer(2 ** 24)]);
  return port;
}
