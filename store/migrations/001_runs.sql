-- Times are UTC, as 2026-01-31T12:00:00.000000000Z. An id of 0 means none.
-- An unknown usage is NULL. "masked" counts how often a row was rewritten to
-- hide a secret, which is the only change that a finished record allows.

CREATE TABLE runs (
  id            TEXT NOT NULL PRIMARY KEY,
  task          TEXT NOT NULL,
  status        TEXT NOT NULL CHECK (status IN ('live', 'done', 'needs_human', 'stopped', 'failed', 'interrupted')),
  url           TEXT NOT NULL,
  agent         TEXT NOT NULL,
  backend       TEXT NOT NULL,
  width         INTEGER NOT NULL,
  height        INTEGER NOT NULL,
  started_at    TEXT,
  ended_at      TEXT,
  opening_frame INTEGER NOT NULL,
  branch        INTEGER NOT NULL,
  summary       TEXT NOT NULL,
  checks        TEXT, -- JSON
  input_tokens  INTEGER,
  output_tokens INTEGER,
  cost_usd      REAL,
  tape_gaps     TEXT NOT NULL,
  allow         TEXT, -- JSON; NULL is no list, and [] refuses every host
  deny          TEXT, -- JSON
  imported_at   TEXT,
  origin        TEXT, -- the digest of the imported file
  revision      INTEGER NOT NULL DEFAULT 0, -- grows with every commit
  secrets       BLOB -- sealed; set as soon as anything of the run is sealed
) STRICT;

CREATE UNIQUE INDEX runs_by_origin ON runs (origin) WHERE origin IS NOT NULL;

CREATE TABLE branches (
  run_id         TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
  id             INTEGER NOT NULL CHECK (id > 0),
  fork_step      INTEGER NOT NULL,
  opening_frame  INTEGER NOT NULL,
  fidelity       TEXT NOT NULL,
  checked        TEXT, -- JSON
  differences    TEXT, -- JSON
  differed_at    INTEGER NOT NULL,
  recorded_frame INTEGER NOT NULL,
  rebuilt_frame  INTEGER NOT NULL,
  PRIMARY KEY (run_id, id)
) STRICT;

CREATE TABLE steps (
  run_id        TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
  id            INTEGER NOT NULL,
  parent        INTEGER NOT NULL CHECK (parent >= 0 AND parent < id),
  branch        INTEGER NOT NULL,
  turn          INTEGER NOT NULL,
  call          TEXT NOT NULL,
  manual        INTEGER NOT NULL,
  instructions  TEXT, -- JSON
  action        TEXT NOT NULL, -- JSON
  reason        TEXT NOT NULL,
  proposed      TEXT, -- JSON: the agent's action, if the operator edited it
  element       TEXT, -- JSON: what was really at the target
  risk          TEXT NOT NULL,
  status        TEXT NOT NULL CHECK (status IN
    ('waiting', 'running', 'ok', 'no_effect', 'failed', 'vetoed', 'blocked', 'skipped', 'withdrawn', 'unknown')),
  decided_by    TEXT NOT NULL,
  note          TEXT NOT NULL,
  result        TEXT NOT NULL,
  changed       REAL NOT NULL,
  url           TEXT NOT NULL,
  before_frame  INTEGER NOT NULL,
  after_frame   INTEGER NOT NULL,
  input_tokens  INTEGER,
  output_tokens INTEGER,
  cost_usd      REAL,
  created_at    TEXT,
  started_at    TEXT,
  ended_at      TEXT,
  revision      INTEGER NOT NULL, -- the run's, when this row was last written
  masked        INTEGER NOT NULL DEFAULT 0,
  PRIMARY KEY (run_id, id)
) STRICT;

CREATE TRIGGER steps_have_no_gaps BEFORE INSERT ON steps
WHEN NEW.id > 1 AND NOT EXISTS (SELECT 1 FROM steps WHERE run_id = NEW.run_id AND id = NEW.id - 1)
BEGIN SELECT RAISE(ABORT, 'steps are numbered without gaps'); END;

CREATE TRIGGER steps_only_move_forward BEFORE UPDATE ON steps
WHEN OLD.status = 'running' AND NEW.status = 'waiting'
BEGIN SELECT RAISE(ABORT, 'a step''s status only moves forward'); END;

CREATE TRIGGER finished_steps_never_change BEFORE UPDATE ON steps
WHEN OLD.status NOT IN ('waiting', 'running') AND (NEW.masked <= OLD.masked OR
  (NEW.run_id, NEW.id, NEW.parent, NEW.branch, NEW.status, NEW.decided_by) !=
  (OLD.run_id, OLD.id, OLD.parent, OLD.branch, OLD.status, OLD.decided_by))
BEGIN SELECT RAISE(ABORT, 'a finished step never changes'); END;

CREATE TRIGGER steps_go_with_their_run BEFORE DELETE ON steps
WHEN EXISTS (SELECT 1 FROM runs WHERE id = OLD.run_id)
BEGIN SELECT RAISE(ABORT, 'a step is deleted only with its run'); END;

-- A blob belongs to one run, so that removing the run erases it.
CREATE TABLE blobs (
  run_id   TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
  hash     TEXT NOT NULL,
  encoding TEXT NOT NULL,
  base     TEXT NOT NULL, -- the blob that this one is coded against, or ''
  data     BLOB NOT NULL,
  PRIMARY KEY (run_id, hash)
) STRICT;

CREATE TABLE frames (
  run_id  TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
  id      INTEGER NOT NULL CHECK (id > 0),
  at      TEXT,
  url     TEXT NOT NULL,
  title   TEXT NOT NULL,
  page    TEXT NOT NULL, -- blob: tabs, elements, tree and text
  picture TEXT NOT NULL, -- blob, or ''
  PRIMARY KEY (run_id, id)
) STRICT;

CREATE TABLE turns (
  run_id        TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
  id            INTEGER NOT NULL CHECK (id > 0),
  frame         INTEGER NOT NULL,
  at            TEXT,
  latency_ns    INTEGER NOT NULL,
  model         TEXT NOT NULL,
  reply         TEXT NOT NULL,
  checklist     TEXT NOT NULL,
  input_tokens  INTEGER,
  output_tokens INTEGER,
  cost_usd      REAL,
  sent          TEXT NOT NULL, -- blob: the prompt's parts, or ''
  wire          TEXT NOT NULL, -- sealed blob, or ''
  images        TEXT, -- JSON: the blobs that sent and wire refer to
  PRIMARY KEY (run_id, id)
) STRICT;

CREATE INDEX turns_by_time ON turns (at);

CREATE TABLE events (
  id          INTEGER PRIMARY KEY,
  run_id      TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
  kind        TEXT NOT NULL,
  step        INTEGER NOT NULL,
  branch      INTEGER NOT NULL,
  at          TEXT,
  text        TEXT NOT NULL,
  method      TEXT NOT NULL,
  url         TEXT NOT NULL,
  status      INTEGER NOT NULL,
  mime        TEXT NOT NULL,
  duration_ns INTEGER NOT NULL,
  download    TEXT, -- JSON
  masked      INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE INDEX events_by_step ON events (run_id, step);
CREATE INDEX events_in_outline ON events (run_id) WHERE kind IN ('write', 'note');

CREATE TRIGGER events_never_change BEFORE UPDATE ON events
WHEN NEW.masked <= OLD.masked OR
  (NEW.id, NEW.run_id, NEW.kind, NEW.step, NEW.branch, NEW.at) IS NOT
  (OLD.id, OLD.run_id, OLD.kind, OLD.step, OLD.branch, OLD.at)
BEGIN SELECT RAISE(ABORT, 'events are append-only'); END;

CREATE TRIGGER events_go_with_their_run BEFORE DELETE ON events
WHEN EXISTS (SELECT 1 FROM runs WHERE id = OLD.run_id)
BEGIN SELECT RAISE(ABORT, 'events are append-only'); END;

CREATE TABLE tape (
  id     INTEGER PRIMARY KEY,
  run_id TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
  step   INTEGER NOT NULL,
  branch INTEGER NOT NULL,
  at     TEXT,
  media  INTEGER NOT NULL,
  meta   BLOB NOT NULL, -- sealed
  body   TEXT NOT NULL -- sealed blob, or ''
) STRICT;

CREATE INDEX tape_by_run ON tape (run_id);
