/** Starts all that prunewatch sends to a server, so that whatever traces the server does not report it as a user's query. */
export const OWN_QUERY_MARK = "/* prunewatch rerun */ ";
