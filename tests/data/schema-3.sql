PRAGMA application_id = 1986749028;
PRAGMA user_version = 3;
PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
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
INSERT INTO runs VALUES(1,'67cce0c05403e431b6f464d2f52794f2','2026-01-01T00:00:00.000Z','run','0001:0002:3:32-32:Minimal GPU','Minimal GPU','{"coopmat_f16":[],"coopmat_f32":[],"driver_name":"minimal","driver_version":"1.0","index":0,"name":"Minimal GPU","type":"discrete","unusable":"","properties":{"vendor_id":1,"device_id":2,"driver_id":3,"subgroup_size":32,"min_subgroup_size":32,"max_subgroup_size":32,"max_invocations":128,"max_workgroup_x":128,"max_workgroup_y":128,"max_workgroup_z":64,"max_groups_x":65535,"max_groups_y":65535,"max_groups_z":65535,"max_shared_bytes":16384,"max_push_bytes":128,"max_buffer_bytes":134217728,"max_bindings":4}}','1.0','shaderc 2026.3','0.1.0','{"copy_bytes_per_s":0.0,"fp32_flops":0.0,"matrix_flops":0.0,"read_bytes_per_s":0.0}');
INSERT INTO runs VALUES(2,'666978747572652062656e636820312e','2026-02-01T00:00:00.000Z','bench','0001:0002:3:32-32:Minimal GPU','Minimal GPU','{"coopmat_f16":[],"coopmat_f32":[],"driver_name":"minimal","driver_version":"1.0","index":0,"name":"Minimal GPU","type":"discrete","unusable":"","properties":{"vendor_id":1,"device_id":2,"driver_id":3,"subgroup_size":32,"min_subgroup_size":32,"max_subgroup_size":32,"max_invocations":128,"max_workgroup_x":128,"max_workgroup_y":128,"max_workgroup_z":64,"max_groups_x":65535,"max_groups_y":65535,"max_groups_z":65535,"max_shared_bytes":16384,"max_push_bytes":128,"max_buffer_bytes":134217728,"max_bindings":4}}','1.0','shaderc 2026.3','0.1.0','{"copy_bytes_per_s":0.0,"fp32_flops":0.0,"matrix_flops":0.0,"read_bytes_per_s":0.0}');
INSERT INTO runs VALUES(3,'666978747572652062656e636820322e','2026-02-02T00:00:00.000Z','bench','0001:0002:3:32-32:Minimal GPU','Minimal GPU','{"coopmat_f16":[],"coopmat_f32":[],"driver_name":"minimal","driver_version":"1.0","index":0,"name":"Minimal GPU","type":"discrete","unusable":"","properties":{"vendor_id":1,"device_id":2,"driver_id":3,"subgroup_size":32,"min_subgroup_size":32,"max_subgroup_size":32,"max_invocations":128,"max_workgroup_x":128,"max_workgroup_y":128,"max_workgroup_z":64,"max_groups_x":65535,"max_groups_y":65535,"max_groups_z":65535,"max_shared_bytes":16384,"max_push_bytes":128,"max_buffer_bytes":134217728,"max_bindings":4}}','1.0','shaderc 2026.3','0.1.0','{"copy_bytes_per_s":0.0,"fp32_flops":0.0,"matrix_flops":0.0,"read_bytes_per_s":0.0}');
CREATE TABLE kernels (
  source_hash TEXT PRIMARY KEY,
  name TEXT NOT NULL,
  op TEXT NOT NULL,
  manifest TEXT NOT NULL
);
INSERT INTO kernels VALUES('51a9a0b7ca5bd915521e662c1f687b73','fixture_sum','SUM_ROWS','fixture_sum.toml');
CREATE TABLE kernel_files (
  source_hash TEXT NOT NULL REFERENCES kernels,
  path TEXT NOT NULL,
  content BLOB NOT NULL,
  PRIMARY KEY (source_hash, path)
);
INSERT INTO kernel_files VALUES('51a9a0b7ca5bd915521e662c1f687b73','fixture_sum.comp',X'2376657273696f6e203435300a6c61796f7574286c6f63616c5f73697a655f785f6964203d20302920696e3b0a6c61796f75742862696e64696e67203d20302920726561646f6e6c792062756666657220536f75726365207b20666c6f617420736f757263655b5d3b207d3b0a6c61796f75742862696e64696e67203d2031292077726974656f6e6c79206275666665722053756d73207b20666c6f61742073756d735b5d3b207d3b0a6c61796f757428707573685f636f6e7374616e742920756e69666f726d2050757368207b2075696e7420726f775f6c656e6774683b207d3b0a0a766f6964206d61696e2829207b0a202069662028676c5f4c6f63616c496e766f636174696f6e49442e7820213d2030292072657475726e3b0a2020666c6f61742073756d203d20302e303b0a2020666f72202875696e742069203d20303b2069203c20726f775f6c656e6774683b202b2b69292073756d202b3d20736f757263655b676c5f576f726b47726f757049442e78202a20726f775f6c656e677468202b20695d3b0a202073756d735b676c5f576f726b47726f757049442e785d203d2073756d3b0a7d0a');
INSERT INTO kernel_files VALUES('51a9a0b7ca5bd915521e662c1f687b73','fixture_sum.toml',X'736368656d61203d20310a6e616d65203d2022666978747572655f73756d220a6f70203d202253554d5f524f5753220a0a5b706172616d735d0a5747203d207b2076616c756573203d205b33322c2036345d2c20737065635f6964203d2030207d0a0a5b5b706173735d5d0a736861646572203d2022666978747572655f73756d2e636f6d70220a62696e64203d205b2273726330222c2022647374225d0a70757368203d205b7b20753332203d20226e655b305d22207d5d0a67726f757073203d205b226e655b315d202a206e655b325d202a206e655b335d222c202231222c202231225d0a');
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
INSERT INTO measurements VALUES(1,1,'SUM_ROWS(type=f32,ne=[64,6,1,1],permute=0,slice=0)','51a9a0b7ca5bd915521e662c1f687b73','{"WG":32}','f32','warm',1,'screen','ok','',0.0,0,3.5,3.25,3.75,'[3.25,3.5,3.75]',4,0.0);
INSERT INTO measurements VALUES(2,1,'SUM_ROWS(type=f32,ne=[64,6,1,1],permute=0,slice=0)','51a9a0b7ca5bd915521e662c1f687b73','{"WG":64}','f32','warm',1,'screen','ok','',0.0,0,2.5,2.25,2.75,'[2.25,2.5,2.75]',4,0.0);
INSERT INTO measurements VALUES(5,1,'SUM_ROWS(type=f32,ne=[64,6,1,1],permute=0,slice=0)','51a9a0b7ca5bd915521e662c1f687b73','{"WG":64}','f32','warm',1,'confirm','ok','',0.0,0,2.5,2.25,2.75,'[2.25,2.5,2.75]',14,0.0);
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
INSERT INTO choices VALUES(1,1,'SUM_ROWS(type=f32,ne=[64,6,1,1],permute=0,slice=0)','f32','warm','5313a3d29dd9179ec619151fcd27c9db',5,5,NULL);
CREATE TABLE ranges (
  id INTEGER PRIMARY KEY,
  run_id INTEGER NOT NULL REFERENCES runs,
  case_text TEXT NOT NULL,
  source_hash TEXT NOT NULL REFERENCES kernels,
  config TEXT NOT NULL,
  probes TEXT NOT NULL
);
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
INSERT INTO history VALUES(1,2,'v1','','2026-02-01T00:00:00.000Z','SUM_ROWS(type=f32,ne=[64,6,1,1],permute=0,slice=0)','f32','warm','fixture_sum','51a9a0b7ca5bd915521e662c1f687b73','{"WG":64}','reference','ok','',0.0,2.5,2.4750000000000000888,2.5249999999999999111,0.0040000000000000000832,3,1.0,100,'[[2.49],[2.5],[2.51]]');
INSERT INTO history VALUES(2,3,'v2','','2026-02-02T00:00:00.000Z','SUM_ROWS(type=f32,ne=[64,6,1,1],permute=0,slice=0)','f32','warm','fixture_sum','51a9a0b7ca5bd915521e662c1f687b73','{"WG":64}','reference','ok','',0.0,3.0,2.9700000000000001953,3.0299999999999998046,0.0040000000000000000832,3,1.0,100,'[[2.988],[3],[3.012]]');
CREATE INDEX measurements_by_variant ON measurements (case_text, source_hash, config);
CREATE INDEX choices_by_case ON choices (case_text, precision, cache_mode);
CREATE VIEW standing_choices AS
SELECT c.*, r.device_key, r.device_name, r.driver, r.compiler, r.started
FROM choices c JOIN runs r ON r.id = c.run_id
WHERE NOT EXISTS (
  SELECT 1 FROM measurements w
  JOIN measurements f ON (f.case_text, f.source_hash, f.config) = (w.case_text, w.source_hash, w.config)
  JOIN runs fr ON fr.id = f.run_id
  WHERE w.id = c.winner_id AND fr.device_key = r.device_key AND f.status NOT IN ('ok', 'skipped')
    AND (f.id > w.id OR (f.status = 'wrong' AND (fr.driver, fr.compiler, fr.vkbench) = (r.driver, r.compiler, r.vkbench))));
CREATE VIEW winners AS
SELECT c.device_key, c.device_name, c.driver, c.started, k.op, c.case_text, c.precision, c.cache_mode,
       k.name AS kernel, m.config, m.median_us, m.ci_low_us, m.ci_high_us, m.nmse, m.overflows,
       b.median_us AS baseline_us
FROM standing_choices c
JOIN measurements m ON m.id = c.winner_id
JOIN kernels k USING (source_hash)
LEFT JOIN measurements b ON b.id = c.baseline_id
WHERE c.id IN (SELECT max(id) FROM standing_choices GROUP BY device_key, case_text, precision, cache_mode);
CREATE INDEX ranges_by_variant ON ranges (case_text, source_hash, config);
CREATE INDEX history_by_run ON history (run_id);
CREATE VIEW history_latest AS
SELECT time, max(measured) AS measured, run, label, git_commit, device_key, device_name, driver, compiler, series, op,
       case_text, precision, cache_mode, kernel, source_hash, config, verified, status, reason, nmse,
       time_us, ci_low_us, ci_high_us, canary
FROM history_points GROUP BY device_key, series;
CREATE INDEX wrong_measurements ON measurements (case_text, source_hash, config) WHERE status = 'wrong';
CREATE VIEW history_points AS
SELECT CAST(strftime('%s', h.measured) AS INTEGER) AS time, h.measured, r.token AS run, h.label, h.git_commit,
       r.device_key, r.device_name, r.driver, r.compiler,
       h.case_text || iif(h.precision = 'f32', '', '/' || h.precision)
                   || iif(h.cache_mode = 'warm', '', '/' || h.cache_mode) AS series,
       substr(h.case_text, 1, instr(h.case_text || '(', '(') - 1) AS op, h.case_text, h.precision, h.cache_mode,
       h.kernel, h.source_hash, h.config, h.verified,
       coalesce(w.status, h.status) AS status, coalesce(w.reason, h.reason) AS reason,
       iif(w.id IS NULL, h.nmse, NULL) AS nmse, iif(w.id IS NULL, h.time_us, NULL) AS time_us,
       iif(w.id IS NULL, h.ci_low_us, NULL) AS ci_low_us, iif(w.id IS NULL, h.ci_high_us, NULL) AS ci_high_us, h.canary
FROM history h JOIN runs r ON r.id = h.run_id
LEFT JOIN measurements w ON w.id = (
  SELECT min(m.id) FROM measurements m JOIN runs mr ON mr.id = m.run_id
  WHERE h.status = 'ok' AND m.status = 'wrong'
    AND (m.case_text, m.source_hash, m.config) = (h.case_text, h.source_hash, h.config)
    AND (mr.device_key, mr.driver, mr.compiler) = (r.device_key, r.driver, r.compiler));
CREATE VIEW history_runs AS
SELECT CAST(strftime('%s', r.started) AS INTEGER) AS time, r.started, r.token AS run, p.label, p.git_commit,
       r.device_key, r.device_name, r.driver, r.compiler,
       lag(r.driver) OVER (PARTITION BY r.device_key ORDER BY r.started, r.token) AS previous_driver,
       count(*) AS cases, sum(p.status != 'ok') AS failures
FROM history_points p JOIN runs r ON r.token = p.run GROUP BY r.id;
COMMIT;
