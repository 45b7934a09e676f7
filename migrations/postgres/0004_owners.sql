-- From here on `version` counts the migrations. Programs that know only version 1 do not keep the
-- rules of ownership, and leave the database alone.
ALTER TABLE orion_schema DROP COLUMN IF EXISTS migrations;

-- A store leaves a mark at its next sync, so those without one have yet to be upgraded.
DELETE FROM orion_marks;
ALTER TABLE orion_schema ADD COLUMN IF NOT EXISTS upgraded_at timestamptz;
UPDATE orion_schema SET upgraded_at = now() WHERE version < 4;

-- Why it was forgotten, when, and by whom.
ALTER TABLE orion_forgotten ADD COLUMN IF NOT EXISTS orion jsonb;

-- `orion` holds the fields of an export's line that have no column.
UPDATE sessions SET orion_change = txid_current(), orion =
    jsonb_build_object('stamp', (extract(epoch FROM last_heartbeat::timestamptz) * 1000)::bigint)
    || (orion - '{derived_title,derived_summary,reason,left}'::text[])
    || jsonb_build_object(
        'stated', jsonb_build_object(
            'working_on', orion->'derived_title' = 'false',
            'summary', orion->'derived_summary' = 'false',
            'outcome', CASE WHEN orion->>'verdict' IS NULL AND orion->>'reason' IS NOT NULL THEN outcome END),
        'verdict', CASE WHEN orion->>'verdict' IS NOT NULL THEN jsonb_build_object(
            'outcome', orion->'verdict', 'reason', coalesce(orion->>'reason', ''), 'left', orion->'left') END)
WHERE orion ?& '{derived_title,derived_summary}' AND isfinite(coalesce(last_heartbeat, now()));

DO $$
DECLARE
    learnings text;
BEGIN
    FOREACH learnings IN ARRAY ARRAY['archival_memory', 'orion_personal'] LOOP
        EXECUTE format($update$
            UPDATE %I t SET orion_change = txid_current(), orion =
                (orion - '{judged,seen_at}'::text[]) || jsonb_strip_nulls(jsonb_build_object(
                    'status', CASE WHEN orion ? 'judged' THEN 'active' END,
                    'person', (SELECT s.orion->'person' FROM sessions s WHERE s.id = t.session_id::text LIMIT 1),
                    'curated', CASE WHEN orion->'stamps' ?| '{added,content}' THEN
                        orion->'stamps' ? 'content' OR session_id::text = 'orion-hook' END,
                    'last_seen_at', to_char(to_timestamp((orion->>'seen_at')::bigint / 1000.0) AT TIME ZONE 'UTC', %2$L),
                    'updated_at', to_char(to_timestamp((orion->>'updated_at')::bigint / 1000.0) AT TIME ZONE 'UTC', %2$L)))
            WHERE jsonb_typeof(orion->'seen_at') = 'number' AND jsonb_typeof(orion->'updated_at') = 'number'
            $update$, learnings, 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"');
    END LOOP;
END $$;

-- When its thread was last opened again.
ALTER TABLE sessions ADD COLUMN IF NOT EXISTS reopened_at timestamptz;
