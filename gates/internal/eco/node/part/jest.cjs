// jest hands the files that it has found to a sequencer, which here keeps the picked ones, in order.
'use strict';
const Module = require('module');
const path = require('path');
const part = require('./picks.cjs');

function describe(test) {
  const { cwd, rootDir, displayName } = test.context.config;
  const file = part.slashed(path.relative(cwd || rootDir, test.path));
  const project = displayName?.name || '';
  return { test, file, project, picks: part.picksOf(test.path, path.posix.join(part.dir, file), project) };
}

let pattern;

function choose(tests) {
  const found = tests.map(describe);
  if (part.list) {
    process.stderr.write(found.map(({ project, file }) => part.notes.lists({ runner: 'jest', project, file })).join(''));
    return [];
  }
  const chosen = found.filter(({ picks }) => picks.length).sort((a, b) => a.picks[0].rank - b.picks[0].rank);
  pattern = part.namePattern(chosen.flatMap(({ picks }) => picks));
  return chosen.map(({ test }) => test);
}

// narrowByName replaces the settings as they are handed on to the runner of each file. Those of the run itself are frozen.
function narrowByName(Runner) {
  const { runTests } = Runner.prototype;
  Runner.prototype.runTests = function (...args) {
    if (pattern && this._globalConfig && !this._globalConfig.testNamePattern) {
      this._globalConfig = { ...this._globalConfig, testNamePattern: pattern };
      process.stderr.write(part.notes.byName);
    }
    return runTests.apply(this, args);
  };
}

function narrowByFile(Sequencer) {
  Sequencer.prototype.sort = choose;
}

// A project with a sequencer or a runner of its own gets more of its tests than were picked, and never others.
const waiting = new Map([['test-sequencer', narrowByFile], ['jest-runner', narrowByName]]);
const loader = /** @type {typeof Module & { _load: Function }} */ (Module);
const load = loader._load;
loader._load = function (request, ...rest) {
  const exported = load.call(this, request, ...rest);
  const name = /[\\/](test-sequencer|jest-runner)[\\/]build[\\/]index\.js$/.exec(request)?.[1];
  if (waiting.has(name) && exported.default) {
    waiting.get(name)(exported.default);
    waiting.delete(name);
  }
  return exported;
};

part.withdraw();
part.dropFlags(/^--(?:no-)?(?:coverage|collectCoverage|collect-coverage)(?:=.*)?$/);
part.addFlags('--coverage=false', '--passWithNoTests');
if (part.stop && !part.hasFlag(/^(?:-b$|--bail)/)) part.addFlags('--bail');
if (!part.hasFlag(/^--(?:no-)?verbose/)) part.addFlags('--verbose');
