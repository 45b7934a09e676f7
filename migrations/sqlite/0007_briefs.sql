-- What another agent needs to carry a session on, as JSON. `pulled` if a database gave it.
CREATE TABLE briefs (session_id TEXT PRIMARY KEY, pulled INTEGER NOT NULL, brief TEXT NOT NULL);

-- Whether the last push to it was made under `share_briefs`.
ALTER TABLE databases ADD COLUMN shares_briefs INTEGER NOT NULL DEFAULT 0;

-- The version of the reader that read the transcript from its top, and the newest that tried to.
ALTER TABLE readings ADD COLUMN reader INTEGER NOT NULL DEFAULT 0;
ALTER TABLE readings ADD COLUMN tried_by INTEGER NOT NULL DEFAULT 0;
CREATE INDEX readings_tried ON readings (tried_by);
