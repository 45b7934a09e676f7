-- Learnings that came from somebody else's store. They go back only to a database that has them.
CREATE TABLE pulled_learnings (id TEXT PRIMARY KEY) WITHOUT ROWID;

-- Earlier releases did not say. What a database has counts as pulled, unless a session of ours gave it.
INSERT INTO pulled_learnings
SELECT id FROM learnings l
WHERE id IN (SELECT id FROM shared JOIN databases ON number = database WHERE shared.kind = 'learning' AND cursor NOTNULL)
  AND NOT EXISTS (SELECT 1 FROM sessions s WHERE s.id = l.session_id AND NOT remote);

-- The DATABASE_URL of each folder where a hook ran, under each of its project's keys. The folder ''
-- stands for the rest of the project. `counts` is cleared when a hook runs without the URL.
ALTER TABLE database_projects RENAME TO former_database_projects;
CREATE TABLE database_projects (
  database INTEGER, project_key TEXT, folder TEXT NOT NULL DEFAULT '', counts INTEGER NOT NULL DEFAULT 1,
  PRIMARY KEY (project_key, folder)
) WITHOUT ROWID;
-- Of a project's several databases, none counts until a hook shows which folder each is for.
INSERT INTO database_projects (database, project_key, counts)
SELECT database, project_key, count(*) = 1 FROM former_database_projects GROUP BY project_key;
DROP TABLE former_database_projects;

-- A pull has passed over rows of projects that the database was not for.
ALTER TABLE databases ADD COLUMN passed_over INTEGER NOT NULL DEFAULT 0;
