-- Format 2. `format_2.rs` then converts the JSON and moves the runs over.
-- The numbers that stand for states are in `codes.rs`.

ALTER TABLE timers RENAME COLUMN extras TO details;
ALTER TABLE timers RENAME COLUMN reckoned TO calculated;

-- The first timer of its series. It is NULL in that timer itself, and a copy from `details`.
ALTER TABLE timers ADD COLUMN series INTEGER;
CREATE INDEX timers_by_series ON timers (series) WHERE series IS NOT NULL;

-- Gives a record's live timers, and the one that is due first, without reading its ended ones.
DROP INDEX timers_by_record;
-- A timer that is given a due time in the past has its turn when that happens.
CREATE INDEX timers_by_record ON timers (record, state, max(due, since), due) WHERE record IS NOT NULL;
-- The live timers that keep their due time although their step was migrated.
CREATE INDEX timers_revised ON timers (id) WHERE instr(details, '"revision":') AND +state < 4;

-- Each config that the store took; the last is in force. The body holds definitions and the names
-- of actions, and never a command, an address or a secret.
CREATE TABLE configs (
    id            INTEGER PRIMARY KEY,
    at            INTEGER NOT NULL,
    actor         TEXT NOT NULL,
    -- NULL if a program gave it.
    file          TEXT,
    -- Tells whether another config has the same definitions.
    digest        BLOB NOT NULL,
    -- Live work may name an action that it lacks. Only then is that looked for.
    lacks_actions INTEGER NOT NULL,
    body          TEXT NOT NULL
) STRICT;

-- The number of the latest version, and its row in `versions`. The first version has no row: it
-- is what remains when the others are undone.
ALTER TABLE records ADD COLUMN version INTEGER NOT NULL DEFAULT 1;
ALTER TABLE records ADD COLUMN latest INTEGER;
-- When and by whom the first version was made. `created` is NULL while it equals `updated`.
ALTER TABLE records ADD COLUMN created INTEGER;
ALTER TABLE records ADD COLUMN creator TEXT NOT NULL DEFAULT 'unknown';
-- The fields that its timers and runs read, as JSON. A change to another looks for none of them.
ALTER TABLE records ADD COLUMN watched TEXT NOT NULL DEFAULT '[]';
-- The paths that the first version emptied, as JSON. They matter if an earlier version arrives.
ALTER TABLE records ADD COLUMN confirmed TEXT;
-- What its clocks and the workflows' `start_when` have yet to see, while they wait for a script.
ALTER TABLE records ADD COLUMN unseen TEXT;
-- The config by which its clocks were last worked out.
ALTER TABLE records ADD COLUMN clocks_config INTEGER;
-- The parts of its history that earlier definitions of its SLAs have judged, as JSON.
ALTER TABLE records ADD COLUMN eras TEXT;
-- Its history before this instant was pruned, with the clocks of the SLAs in this JSON list.
ALTER TABLE records ADD COLUMN pruned_until INTEGER;
ALTER TABLE records ADD COLUMN pruned_slas TEXT;
-- The export that it was last imported from.
ALTER TABLE records ADD COLUMN source TEXT;
ALTER TABLE records ADD COLUMN is_from_history INTEGER NOT NULL DEFAULT 0;

-- Each row names the one before it in its record's history, so a history needs no index.
CREATE TABLE versions (
    id       INTEGER PRIMARY KEY,
    record   TEXT NOT NULL,
    version  INTEGER NOT NULL CHECK (version > 1),
    previous INTEGER,
    at       INTEGER NOT NULL,
    actor    TEXT NOT NULL,
    changes  TEXT NOT NULL,
    -- The paths that it was given and that are not among `changes`, as JSON.
    confirmed TEXT
) STRICT;

-- A clock follows from its record's versions. Only its id and its alerts do not.
CREATE TABLE clocks (
    id        INTEGER PRIMARY KEY,
    record    TEXT NOT NULL,
    sla       TEXT NOT NULL,
    -- The row of `configs` whose definition it keeps.
    config    INTEGER NOT NULL,
    is_latest INTEGER NOT NULL,
    -- The columns from here to `paused` are derived from `course`, for lists and reports.
    state     INTEGER NOT NULL CHECK (state BETWEEN 0 AND 3),
    stuck     INTEGER NOT NULL,
    -- Its place in lists: stuck, due, paused or ended, and then a time.
    rank      INTEGER NOT NULL CHECK (rank BETWEEN 0 AND 3),
    position  INTEGER NOT NULL,
    started   INTEGER NOT NULL,
    ended     INTEGER,
    due       INTEGER,
    at_risk   INTEGER,
    -- These three do not count its present stretch.
    breached  INTEGER NOT NULL,
    used      INTEGER NOT NULL,
    paused    INTEGER NOT NULL,
    -- The record's values when it ended.
    fields    TEXT,
    course    TEXT NOT NULL,
    CHECK ((state < 2) = (ended IS NULL)),
    CHECK (stuck = (rank = 0))
) STRICT;

-- Gives the clocks that a new version can change, without reading the record's others.
CREATE INDEX clocks_by_record ON clocks (record, max(is_latest, stuck));
CREATE INDEX clocks_in_order ON clocks (rank, position);

-- Changes that were accepted while their record still had earlier work to do, such as a script.
CREATE TABLE queued_changes (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    record  TEXT NOT NULL,
    at      INTEGER NOT NULL,
    actor   TEXT NOT NULL,
    patches TEXT NOT NULL,
    -- The changes that carry their own time. Nothing reads them ahead of their turn.
    dated   TEXT NOT NULL,
    -- The run that starts with it.
    run     INTEGER,
    -- The alerts that have passed when it has its turn are not to be sent.
    skips_past_alerts INTEGER NOT NULL DEFAULT 0,
    -- The export that its record comes from, while that record has no row to say so.
    source  TEXT,
    is_from_history INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE INDEX queued_changes_by_record ON queued_changes (record);

-- Records whose runs are not up to date, and timers without a record that wait for a script.
CREATE TABLE backlog (
    id     INTEGER PRIMARY KEY AUTOINCREMENT,
    record TEXT UNIQUE,
    timer  INTEGER UNIQUE,
    CHECK ((record IS NULL) != (timer IS NULL))
) STRICT;

ALTER TABLE runs RENAME TO runs_of_format_1;
DROP INDEX runs_by_state;
DROP INDEX runs_by_record;
DROP INDEX runs_with_agenda;
DROP INDEX runs_failed;
DROP INDEX runs_idle;

CREATE TABLE runs (
    id          INTEGER PRIMARY KEY,
    state       INTEGER NOT NULL CHECK (state BETWEEN 0 AND 2),
    revision    INTEGER NOT NULL,
    -- What it does next, and at which instant of its own history.
    next_move   INTEGER NOT NULL CHECK (next_move BETWEEN 0 AND 2),
    clock       INTEGER NOT NULL,
    -- These three are derived from `progress`, for indexes and filters.
    paused      INTEGER NOT NULL,
    failed      INTEGER NOT NULL,
    idle_since  INTEGER,
    name        TEXT NOT NULL,
    -- Ids in `definitions`. `pinned` is NULL if the workflow names no schedule or relative duration.
    workflow    INTEGER NOT NULL,
    pinned      INTEGER,
    schedule    INTEGER,
    zone        TEXT,
    record      TEXT NOT NULL,
    key         TEXT,
    fingerprint INTEGER,
    started     INTEGER NOT NULL,
    ended       INTEGER,
    -- The fields whose change it must hear of, as JSON.
    watched     TEXT NOT NULL,
    progress    TEXT NOT NULL,
    CHECK ((state = 0) = (ended IS NULL)),
    CHECK (state = 0 OR (next_move = 0 AND NOT paused AND NOT failed AND idle_since IS NULL)),
    CHECK ((key IS NULL) = (fingerprint IS NULL))
) STRICT;

CREATE INDEX runs_by_state ON runs (state);
CREATE INDEX runs_by_record ON runs (record, state);
CREATE UNIQUE INDEX runs_by_key ON runs (key) WHERE key IS NOT NULL;
CREATE INDEX runs_to_move ON runs (record, next_move, clock) WHERE next_move > 0;
CREATE INDEX runs_failed ON runs (id) WHERE failed;
CREATE INDEX runs_idle ON runs (idle_since) WHERE idle_since IS NOT NULL;

-- A key stays taken after its timer or run was pruned. `owner` is `timer` or `run`.
CREATE TABLE pruned_keys (
    owner       TEXT NOT NULL,
    key         TEXT NOT NULL,
    id          INTEGER NOT NULL,
    fingerprint INTEGER,
    PRIMARY KEY (owner, key)
) STRICT, WITHOUT ROWID;

-- When `next` was set. A time ahead of the clock shows that the clock has been set back since.
ALTER TABLE deliveries ADD COLUMN scheduled INTEGER NOT NULL DEFAULT 0;

-- A receiver has asked that nothing of this action be sent before `until`.
CREATE TABLE action_waits (
    action    TEXT PRIMARY KEY,
    until     INTEGER NOT NULL,
    scheduled INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

-- An operator's holds. No attempt at a held action starts. An empty name holds all actions.
CREATE TABLE holds (
    action TEXT PRIMARY KEY,
    since  INTEGER NOT NULL,
    actor  TEXT NOT NULL,
    reason TEXT
) STRICT, WITHOUT ROWID;

-- The store format in which the body is written.
ALTER TABLE staged ADD COLUMN format INTEGER NOT NULL DEFAULT 1;

-- What operators did. A bulk operation is one row, however many commits it took.
CREATE TABLE acts (
    id         INTEGER PRIMARY KEY,
    at         INTEGER NOT NULL,
    actor      TEXT NOT NULL,
    reason     TEXT,
    verb       TEXT NOT NULL,
    -- `timer`, `run`, `delivery` or `clock`.
    target     TEXT NOT NULL,
    count      INTEGER NOT NULL,
    reversible INTEGER NOT NULL,
    -- The highest id of a run at that time.
    last_run   INTEGER NOT NULL,
    undone     INTEGER NOT NULL DEFAULT 0,
    undone_at  INTEGER,
    undone_by  TEXT
) STRICT;

CREATE INDEX acts_by_actor ON acts (actor);

-- What it takes to undo an act, for each target in the order of the act. Undoing deletes the row.
CREATE TABLE act_rows (
    act      INTEGER NOT NULL,
    position INTEGER NOT NULL,
    target   INTEGER NOT NULL,
    -- The run that the target is or belongs to.
    run      INTEGER,
    -- The earliest due time that undoing gives back.
    due      INTEGER,
    -- Its form is described in `act_rows.rs`.
    earlier  BLOB NOT NULL,
    PRIMARY KEY (act, position)
) STRICT, WITHOUT ROWID;

-- The search index, which `index/mod.rs` describes. All of it can be made anew from the other tables.
-- A list is 0 for timers, 1 for runs and 2 for clocks. One without a row here has no index.
CREATE TABLE search_lists (
    list   INTEGER PRIMARY KEY,
    -- The rows up to this id are in the index.
    until  INTEGER NOT NULL,
    -- Changes with each write to the index, so that two writers notice each other.
    stamp  INTEGER NOT NULL,
    -- The last event when the live rows were last counted.
    event  INTEGER NOT NULL
) STRICT;

CREATE TABLE search_parts (
    id       INTEGER PRIMARY KEY,
    -- A bit for each id of its block: the rows that it holds, and those that it could not take.
    members  BLOB NOT NULL,
    left_out BLOB
) STRICT;

CREATE TABLE search_columns (
    part    INTEGER NOT NULL,
    name    TEXT NOT NULL,
    letters INTEGER NOT NULL,
    sizes   BLOB NOT NULL,
    rows    BLOB NOT NULL,
    text    BLOB NOT NULL
) STRICT;

CREATE UNIQUE INDEX search_columns_by_part ON search_columns (part, name);

CREATE TABLE search_grams (
    id   INTEGER PRIMARY KEY,
    bits BLOB NOT NULL
) STRICT;

-- The lowest and the highest place of a block's ended timers in one order, each as in a cursor.
CREATE TABLE search_ranges (
    sort       INTEGER NOT NULL,
    block      INTEGER NOT NULL,
    low        INTEGER NOT NULL,
    low_minor  INTEGER NOT NULL,
    low_row    INTEGER NOT NULL,
    high       INTEGER NOT NULL,
    high_minor INTEGER NOT NULL,
    high_row   INTEGER NOT NULL,
    -- The version of the zone rules by which working time was counted.
    tzdb       TEXT NOT NULL,
    PRIMARY KEY (sort, block)
) STRICT, WITHOUT ROWID;

-- What the index does not know yet: a record, or a row of a list.
CREATE TABLE search_changes (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    record      TEXT,
    list        INTEGER,
    row         INTEGER,
    -- Its block is built anew without waiting for more changes.
    is_pressing INTEGER NOT NULL
) STRICT;

CREATE INDEX search_changes_by_row ON search_changes (list, row) WHERE row IS NOT NULL;
