#pragma once

#include <array>

namespace vkb {

// The first makes the oldest schema that was released, and each of the others the next.
inline constexpr std::array kSchemaSteps{R"sql(
CREATE TABLE runs (
  id INTEGER PRIMARY KEY,
  token TEXT NOT NULL UNIQUE,
  started TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ')),
  command TEXT NOT NULL,
  device_key TEXT NOT NULL,
  device_name TEXT NOT NULL,
  device TEXT NOT NULL,
  driver TEXT NOT NULL,
  compiler TEXT NOT NULL,
  vkbench TEXT NOT NULL,
  ceilings TEXT NOT NULL
);
CREATE TABLE kernels (
  source_hash TEXT PRIMARY KEY,
  name TEXT NOT NULL,
  op TEXT NOT NULL,
  manifest TEXT NOT NULL
);
CREATE TABLE kernel_files (
  source_hash TEXT NOT NULL REFERENCES kernels,
  path TEXT NOT NULL,
  content BLOB NOT NULL,
  PRIMARY KEY (source_hash, path)
);
CREATE TABLE measurements (
  id INTEGER PRIMARY KEY,
  run_id INTEGER NOT NULL REFERENCES runs,
  case_text TEXT NOT NULL,
  source_hash TEXT NOT NULL REFERENCES kernels,
  config TEXT NOT NULL,
  precision TEXT NOT NULL,
  cache_mode TEXT NOT NULL,
  seed INTEGER NOT NULL,
  stage TEXT NOT NULL,
  status TEXT NOT NULL,
  reason TEXT NOT NULL,
  nmse REAL NOT NULL,
  overflows INTEGER NOT NULL,
  median_us REAL CHECK (median_us > 0),
  ci_low_us REAL,
  ci_high_us REAL,
  samples_us TEXT NOT NULL,
  batch INTEGER NOT NULL,
  canary REAL NOT NULL,
  CHECK (status = 'ok' OR median_us IS NULL)
);
CREATE INDEX measurements_by_variant ON measurements (case_text, source_hash, config);
CREATE INDEX wrong_measurements ON measurements (case_text, source_hash, config) WHERE status = 'wrong';
CREATE TABLE choices (
  id INTEGER PRIMARY KEY,
  run_id INTEGER NOT NULL REFERENCES runs,
  case_text TEXT NOT NULL,
  precision TEXT NOT NULL,
  cache_mode TEXT NOT NULL,
  search TEXT NOT NULL,
  winner_id INTEGER NOT NULL REFERENCES measurements,
  selected_id INTEGER REFERENCES measurements,
  baseline_id INTEGER REFERENCES measurements
);
CREATE INDEX choices_by_case ON choices (case_text, precision, cache_mode);
CREATE TABLE ranges (
  id INTEGER PRIMARY KEY,
  run_id INTEGER NOT NULL REFERENCES runs,
  case_text TEXT NOT NULL,
  source_hash TEXT NOT NULL REFERENCES kernels,
  config TEXT NOT NULL,
  probes TEXT NOT NULL
);
CREATE INDEX ranges_by_variant ON ranges (case_text, source_hash, config);
CREATE TABLE history (
  id INTEGER PRIMARY KEY,
  run_id INTEGER NOT NULL REFERENCES runs,
  label TEXT NOT NULL,
  git_commit TEXT NOT NULL,
  measured TEXT NOT NULL,
  case_text TEXT NOT NULL,
  precision TEXT NOT NULL,
  cache_mode TEXT NOT NULL,
  kernel TEXT NOT NULL,
  source_hash TEXT REFERENCES kernels,
  config TEXT NOT NULL,
  verified TEXT NOT NULL,
  status TEXT NOT NULL,
  reason TEXT NOT NULL,
  nmse REAL,
  time_us REAL CHECK (time_us > 0),
  ci_low_us REAL,
  ci_high_us REAL,
  spread REAL,
  restarts INTEGER NOT NULL,
  canary REAL NOT NULL,
  batch INTEGER NOT NULL,
  samples_us TEXT NOT NULL,
  CHECK ((status = 'ok') = (time_us IS NOT NULL))
);
CREATE INDEX history_by_run ON history (run_id);
)sql",
                                         R"sql(
ALTER TABLE runs ADD COLUMN verification INTEGER NOT NULL DEFAULT 1;
ALTER TABLE choices ADD COLUMN plain_id INTEGER REFERENCES measurements;
CREATE TABLE engine_constants (
  id INTEGER PRIMARY KEY,
  run_id INTEGER NOT NULL REFERENCES runs,
  shader TEXT NOT NULL,
  digest INTEGER NOT NULL,
  case_text TEXT NOT NULL,
  config TEXT NOT NULL,
  engine_us REAL NOT NULL,
  median_us REAL NOT NULL
);
CREATE TABLE engine_gains (
  id INTEGER PRIMARY KEY,
  run_id INTEGER NOT NULL REFERENCES runs,
  program TEXT NOT NULL,
  model TEXT NOT NULL,
  shader TEXT NOT NULL,
  case_text TEXT NOT NULL,
  calls INTEGER NOT NULL,
  engine_us REAL NOT NULL,
  tuned_us REAL NOT NULL,
  winner TEXT NOT NULL,
  covered INTEGER NOT NULL
);
CREATE TABLE kernel_uses (
  id INTEGER PRIMARY KEY,
  run_id INTEGER NOT NULL REFERENCES runs,
  source_hash TEXT NOT NULL REFERENCES kernels,
  folder TEXT NOT NULL
);
CREATE TABLE acceptances (
  token TEXT NOT NULL,
  case_text TEXT NOT NULL,
  precision TEXT NOT NULL,
  cache_mode TEXT NOT NULL,
  accepted TEXT NOT NULL,
  reason TEXT NOT NULL,
  PRIMARY KEY (token, case_text, precision, cache_mode, accepted, reason)
);
)sql"};

// They hold no data, so a migration makes them all anew.
inline constexpr const char* kSchemaViews = R"sql(
-- A variant that gave a wrong result at a case is wrong there for each run on that device, driver and compiler. Only a
-- later vkbench, whose reference may have been mended, starts afresh.
CREATE VIEW found_wrong AS
SELECT r.id AS run_id, m.id, m.case_text, m.source_hash, m.config, m.reason
FROM measurements m JOIN runs mr ON mr.id = m.run_id
JOIN runs r ON (r.device_key, r.driver, r.compiler) = (mr.device_key, mr.driver, mr.compiler)
           AND (r.vkbench = mr.vkbench OR r.started <= mr.started)
WHERE m.status = 'wrong';

-- A choice also falls with any failure on its device that comes after it.
CREATE VIEW choice_failures AS
SELECT c.id AS choice_id, f.id, f.status, f.reason
FROM choices c JOIN runs r ON r.id = c.run_id
JOIN measurements w ON w.id IN (c.winner_id, c.plain_id)
JOIN measurements f ON (f.case_text, f.source_hash, f.config) = (w.case_text, w.source_hash, w.config)
JOIN runs fr ON fr.id = f.run_id AND fr.device_key = r.device_key
WHERE f.status NOT IN ('ok', 'skipped')
  AND (f.id > w.id OR EXISTS (SELECT 1 FROM found_wrong x WHERE (x.id, x.run_id) = (f.id, r.id)));

CREATE VIEW standing_choices AS
SELECT c.*, r.device_key, r.device_name, r.driver, r.compiler, r.started, r.verification
FROM choices c JOIN runs r ON r.id = c.run_id
WHERE NOT EXISTS (SELECT 1 FROM choice_failures WHERE choice_id = c.id);

CREATE VIEW device_drivers AS
SELECT device_key, driver, max(id) = max(max(id)) OVER (PARTITION BY device_key) AS is_present
FROM runs WHERE command != 'import' GROUP BY device_key, driver
UNION ALL SELECT DISTINCT device_key, NULL, 0 FROM runs;

CREATE VIEW winning_choices AS
SELECT * FROM (
  SELECT c.*, d.driver AS for_driver, d.is_present, row_number() OVER (
    PARTITION BY c.device_key, c.case_text, c.precision, c.cache_mode, d.driver
    ORDER BY c.driver IS d.driver DESC, c.verification DESC, c.id DESC) AS place
  FROM standing_choices c JOIN device_drivers d ON d.device_key = c.device_key)
WHERE place = 1;

CREATE VIEW winners AS
SELECT c.device_key, c.device_name, c.driver, c.started, k.op, c.case_text, c.precision, c.cache_mode,
       k.name AS kernel, m.config, m.median_us, m.ci_low_us, m.ci_high_us, m.nmse, m.overflows,
       b.median_us AS baseline_us
FROM winning_choices c
JOIN measurements m ON m.id = c.winner_id
JOIN kernels k USING (source_hash)
LEFT JOIN measurements b ON b.id = c.baseline_id
WHERE c.is_present;

CREATE VIEW history_points AS
SELECT CAST(strftime('%s', h.measured) AS INTEGER) AS time, h.measured, r.token AS run, h.label, h.git_commit,
       r.device_key, r.device_name, r.driver, r.compiler,
       h.case_text || iif(h.precision = 'f32', '', '/' || h.precision)
                   || iif(h.cache_mode = 'warm', '', '/' || h.cache_mode) AS series,
       substr(h.case_text, 1, instr(h.case_text || '(', '(') - 1) AS op, h.case_text, h.precision, h.cache_mode,
       h.kernel, h.source_hash, h.config, h.verified,
       coalesce(w.status, h.status) AS status, coalesce(w.reason, h.reason) AS reason,
       iif(w.id IS NULL, h.nmse, NULL) AS nmse, iif(w.id IS NULL, h.time_us, NULL) AS time_us,
       iif(w.id IS NULL, h.ci_low_us, NULL) AS ci_low_us, iif(w.id IS NULL, h.ci_high_us, NULL) AS ci_high_us, h.canary,
       (SELECT a.reason FROM acceptances a WHERE (a.token, a.case_text, a.precision, a.cache_mode)
          = (r.token, h.case_text, h.precision, h.cache_mode) ORDER BY a.accepted DESC) AS accepted
FROM history h JOIN runs r ON r.id = h.run_id
LEFT JOIN measurements w ON h.status = 'ok' AND w.id = (
  SELECT min(id) FROM found_wrong x
  WHERE (x.run_id, x.case_text, x.source_hash, x.config) = (h.run_id, h.case_text, h.source_hash, h.config));

CREATE VIEW history_latest AS
SELECT time, max(measured) AS measured, run, label, git_commit, device_key, device_name, driver, compiler, series, op,
       case_text, precision, cache_mode, kernel, source_hash, config, verified, status, reason, nmse,
       time_us, ci_low_us, ci_high_us, canary, accepted
FROM history_points GROUP BY device_key, series;

CREATE VIEW history_runs AS
SELECT CAST(strftime('%s', r.started) AS INTEGER) AS time, r.started, r.token AS run, p.label, p.git_commit,
       r.device_key, r.device_name, r.driver, r.compiler,
       lag(r.driver) OVER (PARTITION BY r.device_key ORDER BY r.started, r.token) AS previous_driver,
       count(*) AS cases, sum(p.status != 'ok') AS failures
FROM history_points p JOIN runs r ON r.token = p.run GROUP BY r.id;
)sql";

}  // namespace vkb
