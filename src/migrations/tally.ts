/** Of a span. Only configured sources get a name in the totals. */
export const COUNTED_SOURCE =
  "CASE WHEN obstacle_reason = 'no_source' THEN '(none)' ELSE coalesce(source, '(none)') END";

/**
 * A trigger that counts in the writer's own transaction, once for each statement, however the rows came. `amounts` reads
 * the rows as `changed`, and gives `(name, source, detail, amount)`. `first` are common table expressions to run before it.
 */
export function tally(
  name: string,
  event: "INSERT" | "DELETE",
  table: string,
  amounts: string,
  first: string[] = [],
): string[] {
  return [
    `CREATE FUNCTION prunewatch.${name}() RETURNS trigger LANGUAGE plpgsql AS $$
    DECLARE free integer := prunewatch.free_slot();
    BEGIN
      WITH ${[...first, `added(name, source, detail, amount) AS (${amounts})`].join(", ")}, totalled AS (
        INSERT INTO prunewatch.totals SELECT name, source, detail, free, amount FROM added
        ON CONFLICT (name, source, detail, slot) DO UPDATE SET amount = totals.amount + excluded.amount
      )
      INSERT INTO prunewatch.activity
      SELECT coalesce(nullif(detail, ''), name), source, date_bin('5 minutes', now(), 'epoch'), free, amount, now()
      FROM added WHERE name IN ('spans', 'queued') OR detail = 'shed'
      ON CONFLICT (name, source, period, slot) DO UPDATE SET amount = activity.amount + excluded.amount, last_at = now();
      RETURN NULL;
    END $$`,
    `CREATE TRIGGER ${name} AFTER ${event} ON ${table} REFERENCING ${event === "INSERT" ? "NEW" : "OLD"} TABLE AS changed
    FOR EACH STATEMENT EXECUTE FUNCTION prunewatch.${name}()`,
  ];
}
