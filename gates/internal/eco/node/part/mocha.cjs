// mocha loads the picked ones of the files that it has found, and runs the picked ones of their tests.
'use strict';
const fs = require('fs');
const path = require('path');
const part = require('./picks.cjs');

const manifest = require.resolve('mocha/package.json', { paths: [path.dirname(fs.realpathSync(process.argv[1]))] });
const Mocha = require(['mocha.cjs', 'mocha.js'].map((name) => path.join(manifest, '../lib', name)).find((file) => fs.existsSync(file)));

// All files share one process, so one with no tests, with hooks or globals at its top, or with an `.only` bears on the others.
function bearsOnOthers(file) {
  const text = part.read(file);
  const setsUp = /^(?:before|after|setup|teardown|suiteSetup|global|chai\.|process\.env)/m.test(text);
  return setsUp || /\.only\b/.test(text) || !/\b(?:describe|suite|it|test)\b/.test(text);
}

const hasPick = (file) => part.picksOf(file).length > 0 || part.titled.some((pick) => part.mayHold(file, pick));
const testsOf = (suite) => [...suite.tests, ...suite.suites.flatMap(testsOf)];
const nameOf = (test) => test.titlePath().map((title) => title.trim()).filter(Boolean).join(' > ');

// testsNamed allows for a hook that failed, and for what a test has logged being read as a group's title.
function testsNamed(name, tests, byName) {
  if (byName.has(name)) return byName.get(name);
  const hook = /^(.*?)"(?:before|after) (?:all|each)" hook/.exec(name);
  return tests.filter((test) => (hook ? nameOf(test).startsWith(hook[1]) : name.endsWith(` > ${test.title.split('\n')[0].trim()}`)));
}

function rankTests(tests) {
  const ranks = new Map();
  const byName = new Map();
  for (const test of tests) {
    ranks.set(test, (test.file && part.picksOf(test.file)[0]?.rank) ?? Infinity);
    byName.set(nameOf(test), [...(byName.get(nameOf(test)) || []), test]);
  }
  for (const { name, rank } of part.titled) {
    for (const test of testsNamed(name, tests, byName)) ranks.set(test, Math.min(ranks.get(test), rank));
  }
  return ranks;
}

function prune(root) {
  if (root.hasOnly()) root.filterOnly();
  const ranks = rankTests(testsOf(root));
  const visit = (suite) => {
    suite.tests = suite.tests.filter((test) => ranks.get(test) < Infinity);
    suite.suites.forEach(visit);
  };
  visit(root);
  const first = new Map(root.suites.map((suite) => [suite, testsOf(suite).reduce((a, test) => Math.min(a, ranks.get(test)), 1e9)]));
  root.suites.sort((a, b) => first.get(a) - first.get(b));
}

function Lister(runner) {
  runner.on('test end', (test) => process.stdout.write(part.notes.lists({ runner: 'mocha', name: nameOf(test) })));
}

// mocha may start itself again with other options for node, so the part is withdrawn only as tests are loaded.
function chooseFiles(mocha) {
  part.withdraw();
  if (!part.list) mocha.files = mocha.files.filter((file) => hasPick(file) || bearsOnOthers(file));
}

const { loadFilesAsync, run } = Mocha.prototype;
Mocha.prototype.loadFilesAsync = function (...args) {
  chooseFiles(this);
  Mocha.prototype.loadFilesAsync = loadFilesAsync;
  return loadFilesAsync.apply(this, args);
};
Mocha.prototype.run = function (...args) {
  Mocha.prototype.run = run;
  chooseFiles(this);
  this.options.failZero = false;
  if (part.list && this.dryRun) this.dryRun(true).reporter(Lister);
  else if (!part.list) prune(this.suite);
  return run.apply(this, args);
};

if (part.stop && !part.list) part.addFlags('--bail');
if (part.list) {
  part.dropFlags(/^(?:-p|--parallel)$/);
  part.addFlags('--no-parallel');
}
