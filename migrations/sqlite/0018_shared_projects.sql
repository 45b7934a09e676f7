-- The item is owed to the database, which has never had it. Its erasure then need not go there.
ALTER TABLE shared ADD COLUMN never_sent INTEGER NOT NULL DEFAULT 0;
UPDATE shared SET never_sent = 1 WHERE database IN (
  SELECT number FROM databases WHERE cursor ISNULL AND synced_at ISNULL);

-- Which projects the database has, which were sent to it and which stay home, as JSON.
ALTER TABLE databases ADD COLUMN projects TEXT NOT NULL DEFAULT '{}';
UPDATE databases SET projects = json_object('sent', (
  SELECT json_group_array(DISTINCT project_key) FROM sessions s
  WHERE NOT remote AND EXISTS (
    SELECT 1 FROM shared WHERE database = databases.number AND kind = 'session' AND id = s.id
      AND revision ISNULL)));

-- A checkout brought the former key's rows to a key that had none: one project, under a new name.
ALTER TABLE former_keys ADD COLUMN is_rename INTEGER NOT NULL DEFAULT 0;
