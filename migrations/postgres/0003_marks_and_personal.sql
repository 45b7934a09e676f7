-- The last transaction of each store. A server that still has it has lost nothing before it.
CREATE TABLE IF NOT EXISTS orion_marks (
    writer       text PRIMARY KEY,
    orion_change bigint NOT NULL
);

-- The learnings that are for one person, apart from what colleagues and release 0.1.0 read.
-- A row without content was forgotten.
CREATE TABLE IF NOT EXISTS orion_personal (
    person       text,
    id           uuid,
    session_id   text,
    content      text,
    context      text,
    project_path text,
    project_key  text,
    metadata     jsonb,
    created_at   timestamptz,
    orion        jsonb,
    orion_change bigint NOT NULL,
    PRIMARY KEY (person, id)
);
CREATE INDEX IF NOT EXISTS orion_personal_changes ON orion_personal (person, orion_change, id);

DO $$
DECLARE
    writer text;
BEGIN
    FOR writer IN
        SELECT CASE WHEN grantee = 0 THEN 'PUBLIC' ELSE grantee::regrole::text END
        FROM pg_class, aclexplode(coalesce(relacl, acldefault('r', relowner)))
        WHERE oid = 'sessions'::regclass AND privilege_type = 'INSERT'
    LOOP
        EXECUTE format('GRANT SELECT, INSERT, UPDATE, DELETE ON orion_marks, orion_personal TO %s', writer);
    END LOOP;

    -- Continuous Claude's daemon adds this column when it starts, and at once runs a paid agent for
    -- each session in which it is null. Added first, it is never null in a row of ours.
    IF to_regclass('file_claims') IS NOT NULL THEN
        ALTER TABLE sessions ADD COLUMN IF NOT EXISTS memory_extracted_at timestamp;
    END IF;
END $$;
