#!/bin/sh
# Runs a command with a throwaway PostgreSQL, for tests that cannot start one under emulation.
set -eu
if [ -n "${ORION_TEST_DATABASE_URL:-}" ]; then
    exec "$@"
fi
# shellcheck disable=SC2016 # pg_virtualenv sets the variables
exec pg_virtualenv -t sh -c \
    'ORION_TEST_DATABASE_URL="postgresql://$PGUSER:$PGPASSWORD@127.0.0.1:$PGPORT/postgres" \
     exec env -u PGUSER -u PGPASSWORD -u PGHOST -u PGPORT -u PGDATABASE "$@"' - "$@"
