-- The keys from which a project's rows came, by a change of remote or by a merge.
CREATE TABLE former_keys (project_key TEXT, former TEXT, PRIMARY KEY (project_key, former)) WITHOUT ROWID;

-- The checkouts in which each learning was seen.
CREATE TABLE learning_checkouts (learning_id TEXT, checkout TEXT, PRIMARY KEY (learning_id, checkout)) WITHOUT ROWID;

-- Which of a transcript's lines are not the session's, as JSON: those that were taken back, and
-- those of turns in another project.
ALTER TABLE readings ADD COLUMN course TEXT;
