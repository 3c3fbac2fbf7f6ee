export const statements = [
  "ALTER TABLE prunewatch.queue ADD urgent boolean NOT NULL DEFAULT false",
  `CREATE FUNCTION prunewatch.mark_urgent() RETURNS trigger LANGUAGE plpgsql AS $$
  BEGIN
    NEW.urgent := EXISTS (SELECT FROM prunewatch.samples WHERE id = NEW.sample_id AND chosen_by <> 'rate');
    RETURN NEW;
  END $$`,
  "CREATE TRIGGER mark_urgent BEFORE INSERT ON prunewatch.queue FOR EACH ROW EXECUTE FUNCTION prunewatch.mark_urgent()",
  // Reruns take from the end of this order, and shedding from its start.
  "CREATE INDEX queue_in_order ON prunewatch.queue (source, urgent, sample_id)",

  `CREATE TABLE prunewatch.pauses (
    source text,
    since timestamptz NOT NULL DEFAULT now(),
    actor text
  )`,
  "CREATE UNIQUE INDEX ON prunewatch.pauses (coalesce(source, ''))",

  `CREATE TABLE prunewatch.rerun_time (
    source text PRIMARY KEY,
    spent_seconds double precision NOT NULL,
    as_of timestamptz NOT NULL
  )`,
];
