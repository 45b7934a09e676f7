-- One row, once a sync folder has been used. `state` is JSON. `scrubs` counts the times that text was erased.
CREATE TABLE folder (state TEXT NOT NULL, scrubs INTEGER NOT NULL);

-- The items that the folder is owed. `changed_after` is the line after which a session's lines have changed here.
CREATE TABLE folder_outbox (
  kind TEXT, id TEXT, revision INTEGER NOT NULL, is_changed INTEGER NOT NULL, is_whole INTEGER NOT NULL,
  changed_after INTEGER, PRIMARY KEY (kind, id)
) WITHOUT ROWID;
