/** The slice of pino that the service uses. Nothing logged may hold a literal or a value from the data. */
export type Log = Record<"info" | "warn" | "error", (fields: object, message: string) => void>;
