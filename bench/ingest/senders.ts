import { once } from "node:events";
import { Agent, request } from "node:http";
import { connect } from "node:http2";
import pMap from "p-map";
import { EXPORT_METHOD } from "../../dist/collector/otlp/grpc.js";

export const CONCURRENCY = 16;

const agent = new Agent({ keepAlive: true });

export async function post(url: string, body: Buffer, headers: object = {}): Promise<void> {
  const options = { method: "POST", agent, headers: { "Content-Type": "application/x-protobuf", ...headers } };
  const [response] = await once(request(`${url}/v1/traces`, options).end(body), "response");
  await once(response.resume(), "end");
  if (response.statusCode !== 200) throw new Error(`${url} answered ${response.statusCode}.`);
}

export function postAll(url: string, bodies: Buffer[], headers?: object, concurrency = CONCURRENCY): Promise<unknown> {
  return pMap(bodies, (body) => post(url, body, headers), { concurrency });
}

export async function callAll(url: string, bodies: Buffer[]): Promise<void> {
  const session = connect(url);
  const call = async (body: Buffer): Promise<void> => {
    const stream = session.request({ ":method": "POST", ":path": EXPORT_METHOD, "content-type": "application/grpc" });
    const prefix = Buffer.alloc(5);
    prefix.writeUInt32BE(body.length, 1);
    stream.write(prefix);
    const [trailers] = await once(stream.end(body).resume(), "trailers");
    if (trailers["grpc-status"] !== "0") throw new Error(trailers["grpc-message"]);
  };
  await pMap(bodies, call, { concurrency: CONCURRENCY }).finally(() => session.close());
}
