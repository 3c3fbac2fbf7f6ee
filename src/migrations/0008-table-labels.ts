export const statements = [
  "ALTER TABLE prunewatch.layout_labels DROP CONSTRAINT layout_labels_given_by_check",
  "ALTER TABLE prunewatch.layout_labels ADD CHECK (given_by IN ('configuration', 'cli', 'backfill', 'commit'))",
  `CREATE UNIQUE INDEX one_label_for_a_commit ON prunewatch.layout_labels (source, table_name, layout_version, since)
    WHERE given_by = 'commit'`,
];
