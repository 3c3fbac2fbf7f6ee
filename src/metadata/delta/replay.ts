import { unescape as percentDecode } from "node:querystring";
import { corrupt } from "../auditor/unreadable.js";
import type { FileVersion } from "../files/file-version.js";
import { DELTA_LOG } from "../files/find-log.js";
import { childOf, reportName } from "../files/location.js";
import { findFiles } from "../files/storage.js";
import { isAbsoluteUri, pathOfUri } from "../tables/locate.js";
import { LogCache } from "../tables/log-cache.js";
import { type Action, type Add, type LogicalFile, type MetaData, type Protocol, parseActions } from "./actions.js";
import type { Segment } from "./log-files.js";

export interface LiveFile {
  path: string;
  add: Add;
  log: string;
  writer: string | null;
}

export interface State {
  protocol: Protocol;
  metaData: MetaData;
  files: LiveFile[];
}

const segments = new LogCache(parseActions);
const sidecars = new LogCache(parseActions);

/** The newest action on each logical file decides whether it is live. */
export async function replay(root: string, { checkpoint, commits }: Segment): Promise<State> {
  const files = [...checkpoint, ...commits];
  const parsed = await segments.read(root, files);
  const sidecarFiles = await findSidecars(root, parsed.slice(0, checkpoint.length).flat());
  files.unshift(...sidecarFiles);
  parsed.unshift(...(await sidecars.read(root, sidecarFiles)));

  const live = new Map<string, LiveFile>();
  const keyOf = (file: LogicalFile): string => `${resolveUri(root, file.path)}\0${vectorId(file)}`;
  let protocol: Protocol | undefined;
  let metaData: MetaData | undefined;
  for (const [index, actions] of parsed.entries()) {
    const origin = { log: reportName(root, files[index]?.path ?? ""), writer: writerOf(actions) };
    // The actions of one commit have no order.
    for (const { remove } of actions) if (remove) live.delete(keyOf(remove));
    for (const { add, ...action } of actions) {
      if (add) live.set(keyOf(add), { path: resolveUri(root, add.path), add, ...origin });
      protocol = action.protocol ?? protocol;
      metaData = action.metaData ?? metaData;
    }
  }
  if (!protocol || !metaData) throw corrupt(`the log has no ${protocol ? "metaData" : "protocol"} action`);
  // The protocol keeps the newer of the two, and a reader that goes by both path and vector returns the rows twice.
  if (new Set([...live.values()].map(({ path }) => path)).size < live.size) {
    throw corrupt("a data file is live twice, with different deletion vectors");
  }
  return { protocol, metaData, files: [...live.values()] };
}

export function resolveUri(folder: string, uri: string): string {
  return pathOfUri(percentDecode(uri), folder, isAbsoluteUri(uri));
}

export function vectorId({ deletionVector: vector }: LogicalFile): string {
  return vector ? `${vector.storageType}${vector.pathOrInlineDv}@${vector.offset ?? ""}` : "";
}

async function findSidecars(root: string, actions: Action[]): Promise<FileVersion[]> {
  const folder = childOf(root, `${DELTA_LOG}/_sidecars`);
  const paths = new Set(actions.flatMap(({ sidecar }) => (sidecar ? resolveUri(folder, sidecar.path) : [])));
  const found = await findFiles([...paths], folder);
  if (found.size < paths.size) throw corrupt("a sidecar of the checkpoint is missing");
  return [...found.values()];
}

function writerOf(actions: Action[]): string | null {
  const info = actions.find(({ commitInfo }) => commitInfo)?.commitInfo;
  const writer = info?.engineInfo ?? info?.clientVersion ?? info?.clusterId;
  return typeof writer === "string" ? writer : null;
}
