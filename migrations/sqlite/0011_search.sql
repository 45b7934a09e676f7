-- `words` now holds a session in parts, each under (session number << 32) + its first line, and no
-- longer each turn. `turns.terms` is no longer used.

-- Sessions that have changed from that line on since they were indexed. Session 0 stands for
-- everything: the index is emptied and built again, which is too slow to do here.
CREATE TABLE unindexed (session INTEGER PRIMARY KEY, line INTEGER NOT NULL);
INSERT INTO unindexed SELECT 0, 0 WHERE EXISTS (SELECT 1 FROM sessions) OR EXISTS (SELECT 1 FROM learnings);

-- The terms that each session is most about. Hooks read a bounded number of rows a term.
-- `topics` lists a session's rows in `topic_terms`, so that they can be deleted.
CREATE TABLE topics (session INTEGER PRIMARY KEY, project_key TEXT NOT NULL, terms TEXT NOT NULL);
CREATE TABLE topic_terms (
  project_key TEXT, term TEXT, session INTEGER, percent INTEGER NOT NULL, PRIMARY KEY (project_key, term, session)
) WITHOUT ROWID;

-- Whether a session was offered as work to take up, and not only mentioned.
ALTER TABLE shown ADD COLUMN offered INTEGER NOT NULL DEFAULT 1;
