export const ROLE = "prunewatch_grafana";

/** A view reads with its owner's rights, so the role needs none on the tables. */
export const ROLE_SQL = `-- A role that can read the views and nothing else. Run this in prunewatch's database after \`prunewatch migrate\`,
-- as a user that may create roles and owns the schema, or as a superuser. It can be run again.
-- The role has no password until you give it one: \\password ${ROLE}
DO $$
BEGIN
  IF NOT EXISTS (SELECT FROM pg_roles WHERE rolname = '${ROLE}') THEN
    CREATE ROLE ${ROLE} LOGIN;
  END IF;
  GRANT USAGE ON SCHEMA prunewatch_views TO ${ROLE};
  GRANT SELECT ON ALL TABLES IN SCHEMA prunewatch_views TO ${ROLE};
  -- The views that later versions add.
  EXECUTE format('ALTER DEFAULT PRIVILEGES FOR ROLE %s IN SCHEMA prunewatch_views GRANT SELECT ON TABLES TO ${ROLE}',
    (SELECT nspowner::regrole FROM pg_namespace WHERE nspname = 'prunewatch_views'));
  EXECUTE format('GRANT CONNECT ON DATABASE %I TO ${ROLE}', current_database());
  EXECUTE format('ALTER ROLE ${ROLE} IN DATABASE %I SET statement_timeout = ''30s''', current_database());
  EXECUTE format('ALTER ROLE ${ROLE} IN DATABASE %I SET jit = off', current_database());
END
$$;
`;
