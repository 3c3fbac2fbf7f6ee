import { type RawBuilder, sql } from "kysely";

/** A time by the store's clock, which all processes share. */
export const after = (seconds: number): RawBuilder<Date> => sql`now() + make_interval(secs => ${seconds})`;
