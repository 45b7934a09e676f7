-- What orders an item's edits against those of other computers, as JSON. It holds no text.
CREATE TABLE versions (kind TEXT, id TEXT, version TEXT NOT NULL, PRIMARY KEY (kind, id)) WITHOUT ROWID;

-- The edits that wait in `shared.edits` move here. json_patch drops the nulls.
INSERT OR IGNORE INTO versions
SELECT 'learning', l.id, json_patch('{}', json_object(
  'edited', json_object(
    'content', iif(edits & 1, updated_at, NULL), 'context', iif(edits & 1, updated_at, NULL),
    'kind', iif(edits & 1, updated_at, NULL), 'origin', iif(edits & 1, updated_at, NULL),
    'prerequisites', iif(edits & 1, updated_at, NULL), 'pinned', iif(edits & 2, updated_at, NULL),
    'rating', iif(edits & 4, updated_at, NULL), 'replaced_by', iif(edits & 4, updated_at, NULL)),
  'heard', iif(s.revision ISNULL, updated_at, NULL)))
FROM shared s JOIN learnings l ON s.kind = 'learning' AND s.id = l.id
WHERE edits != 0 OR s.revision ISNULL
ORDER BY edits DESC;

-- Whether the item belongs in the database's table of personal learnings.
ALTER TABLE shared ADD COLUMN personal INTEGER NOT NULL DEFAULT 0;
ALTER TABLE databases ADD COLUMN shares_personal INTEGER NOT NULL DEFAULT 0;

-- Our last transaction in the database's `orion_marks`. It is 0 after a push that no mark covers.
ALTER TABLE databases ADD COLUMN mark INTEGER;
