// flow loads this into each node that a gate starts. In a test runner, it has only a part of the tests run.
'use strict';
const program = (process.argv[1] || '').replace(/\\/g, '/');
const packaged =
  /\/(?:node_modules\/\.bin\/_?(\w+)|(jest|vitest|mocha|c8|nyc)(?:-cli)?\/(?:bin\/_?\w+(?:\.js)?|vitest\.mjs|lib\/cli\/cli\.js))$/;
const name = (packaged.exec(program) || []).slice(1).find(Boolean);
const onlyReads =
  /\/node_modules\/(?:\.bin\/|(?:@[^/]+\/)?)(?:eslint|oxlint|biome|standard|xo|prettier|oxfmt)(?:$|\/)/.test(program) ||
  (/\/ts(?:c|go)(?:\.js)?$/.test(program) && process.argv.includes('--noEmit'));

if (!require('worker_threads').isMainThread) {
  // A thread belongs to a program that has been dealt with.
} else if (process.env.NODE_TEST_CONTEXT || process.execArgv.includes('--test')) {
  require('./nodetest.cjs');
} else if (onlyReads) {
  // It would object to a mutant before any test has seen that.
  if (require('./picks.cjs').onlyTests) process.exit(0);
} else if (name === 'c8' || name === 'nyc') {
  require('./coverage.cjs')(name);
} else if (name === 'jest' || name === 'vitest' || name === 'mocha') {
  require(`./${name}.cjs`);
}
