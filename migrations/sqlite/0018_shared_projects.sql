-- The database has never had the item, so its erasure need not go there.
ALTER TABLE shared ADD COLUMN never_sent INTEGER NOT NULL DEFAULT 0;
UPDATE shared SET never_sent = 1 WHERE database IN (
  SELECT number FROM databases WHERE cursor ISNULL AND synced_at ISNULL);

-- A change was taken out of the outbox, because its project stays home.
ALTER TABLE shared ADD COLUMN withheld INTEGER NOT NULL DEFAULT 0;
CREATE INDEX withheld ON shared (database) WHERE withheld;

-- The session is an application's, which reads it from this database. It goes whatever its project.
ALTER TABLE shared ADD COLUMN for_app INTEGER NOT NULL DEFAULT 0;

-- Whether a project's latest changes went to a database, and whether the person was told so.
CREATE TABLE shared_projects (
  database INTEGER, project_key TEXT, goes INTEGER NOT NULL, is_told INTEGER NOT NULL,
  PRIMARY KEY (database, project_key)
) WITHOUT ROWID;
INSERT OR IGNORE INTO shared_projects
SELECT database, project_key, 1, 1 FROM shared JOIN sessions USING (id)
WHERE kind = 'session' AND revision ISNULL AND NOT remote;

-- A checkout brought the former key's rows to a key that had none: one project, under a new name.
ALTER TABLE former_keys ADD COLUMN is_rename INTEGER NOT NULL DEFAULT 0;
