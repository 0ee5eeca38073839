-- Times are milliseconds since 1970 in UTC, and lengths of time are milliseconds.

-- Schedules, workflows and setups as they were when a timer or run started. The id is a hash of
-- the body, so that an id means the same in every process and after every rollback.
CREATE TABLE definitions (
    id   INTEGER PRIMARY KEY,
    body TEXT NOT NULL
) STRICT;

-- What many timers share, so that their own rows stay small. The id is a hash here too.
CREATE TABLE plans (
    id       INTEGER PRIMARY KEY,
    setup    INTEGER NOT NULL,
    spec     TEXT NOT NULL,
    -- Copies for filters.
    schedule TEXT COLLATE NOCASE,
    zone     TEXT NOT NULL COLLATE NOCASE,
    source   TEXT NOT NULL COLLATE NOCASE,
    action   TEXT COLLATE NOCASE
) STRICT;

CREATE TABLE timers (
    id          INTEGER PRIMARY KEY,
    -- 0 error, 1 executing, 2 waiting, 3 paused, 4 finished, 5 cancelled.
    state       INTEGER NOT NULL CHECK (state BETWEEN 0 AND 5),
    -- Just before 1900 if there is none, because NULL would not compare in a cursor.
    due         INTEGER NOT NULL,
    -- Firing overwrites state, since and event, so the row keeps its size and its page.
    since       INTEGER NOT NULL,
    event       INTEGER NOT NULL,
    plan        INTEGER NOT NULL,
    run         INTEGER,
    name        TEXT NOT NULL,
    started     INTEGER NOT NULL,
    -- The duration or date in the definition, or a field's local date.
    given       INTEGER,
    -- The explanation. `whole` is NULL until there is one; `date` if the source gave a duration;
    -- `amount` if it equals `whole`; `reckoned` if it equals `due`.
    date        INTEGER,
    whole       INTEGER,
    amount      INTEGER,
    reckoned    INTEGER,
    key         TEXT,
    fingerprint INTEGER,
    record      TEXT,
    extras      TEXT
) STRICT;

-- The engine's queue and the default list.
CREATE INDEX timers_by_state ON timers (state, due);
-- Partial, so that a plain timer costs one index entry.
CREATE UNIQUE INDEX timers_by_key ON timers (key) WHERE key IS NOT NULL;
CREATE INDEX timers_by_record ON timers (record) WHERE record IS NOT NULL;
CREATE INDEX timers_by_run ON timers (run) WHERE run IS NOT NULL;

-- Kept in step with `timers`, so that no screen counts a million rows.
CREATE TABLE counts (
    setup  INTEGER NOT NULL,
    state  INTEGER NOT NULL,
    timers INTEGER NOT NULL,
    PRIMARY KEY (setup, state)
) STRICT, WITHOUT ROWID;

-- One row holds consecutive events that differ only in their timer: the ids from `id` up to
-- `id + size`. Each member names the row before it in its timer's history, and `timers.event`
-- names the last, so a history needs no index.
CREATE TABLE events (
    id        INTEGER PRIMARY KEY,
    size      INTEGER NOT NULL CHECK (size > 0),
    -- How many members have not been pruned.
    kept      INTEGER NOT NULL,
    at        INTEGER NOT NULL,
    kind      TEXT NOT NULL,
    was       INTEGER,
    became    INTEGER,
    fired     INTEGER NOT NULL,
    actor     TEXT NOT NULL,
    reason    TEXT,
    reason_de TEXT,
    -- NULL for timers' events; else the run, or 0.
    run       INTEGER,
    members   BLOB NOT NULL
) STRICT;

CREATE INDEX events_by_run ON events (run) WHERE run IS NOT NULL;

CREATE TABLE activity (
    minute     INTEGER PRIMARY KEY,
    completed  INTEGER NOT NULL,
    cancelled  INTEGER NOT NULL,
    failed     INTEGER NOT NULL,
    worst_late INTEGER NOT NULL
) STRICT;

CREATE TABLE records (
    key     TEXT PRIMARY KEY,
    updated INTEGER NOT NULL,
    fields  TEXT NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE runs (
    id         INTEGER PRIMARY KEY,
    -- 0 running, 1 finished, 2 cancelled.
    state      INTEGER NOT NULL CHECK (state BETWEEN 0 AND 2),
    revision   INTEGER NOT NULL,
    -- These four are derived from `place`, for indexes and filters.
    -- agenda: 1 if a script step is to run; 2 if conditions are to be checked, which holds its timers.
    agenda     INTEGER NOT NULL,
    paused     INTEGER NOT NULL,
    failed     INTEGER NOT NULL,
    idle_since INTEGER,
    name       TEXT NOT NULL COLLATE NOCASE,
    workflow   INTEGER NOT NULL,
    schedule   INTEGER,
    zone       TEXT,
    record     TEXT NOT NULL,
    started    INTEGER NOT NULL,
    ended      INTEGER,
    place      TEXT NOT NULL
) STRICT;

CREATE INDEX runs_by_state ON runs (state);
CREATE INDEX runs_by_record ON runs (record);
CREATE INDEX runs_with_agenda ON runs (id) WHERE agenda > 0;
CREATE INDEX runs_failed ON runs (id) WHERE failed;
CREATE INDEX runs_idle ON runs (idle_since) WHERE idle_since IS NOT NULL;

-- The outbox. It holds the action's name alone: commands, addresses and secrets stay out of the store.
CREATE TABLE deliveries (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    -- 0 pending, 1 delivered, 2 failed, 3 skipped.
    state    INTEGER NOT NULL CHECK (state BETWEEN 0 AND 3),
    action   TEXT NOT NULL,
    next     INTEGER NOT NULL,
    failures INTEGER NOT NULL,
    timer    INTEGER,
    run      INTEGER,
    created  INTEGER NOT NULL,
    token    TEXT NOT NULL,
    attempts TEXT NOT NULL,
    message  TEXT NOT NULL
) STRICT;

CREATE INDEX deliveries_pending ON deliveries (action, next) WHERE state = 0;
CREATE INDEX deliveries_failed ON deliveries (id) WHERE state = 2;
CREATE INDEX deliveries_by_timer ON deliveries (timer) WHERE timer IS NOT NULL;
CREATE INDEX deliveries_by_run ON deliveries (run) WHERE run IS NOT NULL;

-- A large import, checked and not yet applied. It counts once `meta` has `import_actor`.
CREATE TABLE staged (
    id   INTEGER PRIMARY KEY,
    body BLOB NOT NULL
) STRICT;

-- `timers` and `runs`: the highest pruned id, so that no id is used twice.
CREATE TABLE meta (
    key   TEXT PRIMARY KEY,
    value ANY NOT NULL
) STRICT, WITHOUT ROWID;
