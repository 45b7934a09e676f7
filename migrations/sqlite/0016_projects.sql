-- The keys from which a project's rows came, by a change of remote or by a merge.
CREATE TABLE former_keys (project_key TEXT, former TEXT, PRIMARY KEY (project_key, former)) WITHOUT ROWID;

-- The checkouts in which each learning was seen.
CREATE TABLE learning_checkouts (learning_id TEXT, checkout TEXT, PRIMARY KEY (learning_id, checkout)) WITHOUT ROWID;

-- The folders to which a host moved one of its sessions, and the session that holds the turns there.
CREATE TABLE moves (
  host_session TEXT, folder TEXT, session_id TEXT NOT NULL, PRIMARY KEY (host_session, folder)
) WITHOUT ROWID;
