-- A suggestion waits for a person to accept it. A global learning has the project key 'global'.
ALTER TABLE learnings ADD COLUMN suggested INTEGER NOT NULL DEFAULT 0;
CREATE INDEX learnings_suggested ON learnings (project_key, rating) WHERE suggested;
CREATE INDEX learnings_replaced ON learnings (replaced_by) WHERE replaced_by NOTNULL;

-- As `learning_terms`, but kept apart so that reminders never read it.
CREATE TABLE suggestion_terms (project_key TEXT, term TEXT, learning INTEGER, PRIMARY KEY (project_key, term, learning)) WITHOUT ROWID;

-- The files of a host's own memory on this computer, and the learning that each one gave.
-- A file's name sums up its lesson and must not outlast `forget`, so the id stands for it.
CREATE TABLE memory_files (
  learning_id TEXT PRIMARY KEY, host TEXT NOT NULL, folder TEXT NOT NULL, fingerprint TEXT NOT NULL
) WITHOUT ROWID;

-- When the person was last given each recurring notice.
CREATE TABLE notices (name TEXT PRIMARY KEY, at INTEGER NOT NULL) WITHOUT ROWID;
