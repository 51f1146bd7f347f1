// flow loads this into node, so that jest and vitest name their tests behind make or another program.
'use strict';
const program = (process.argv[1] || '').replace(/\\/g, '/');
const runner = (/node_modules\/(?:.*\/)?(jest|vitest|mocha|ava|tap|jasmine|playwright)(?:\.[cm]?js)?$/.exec(program) || [])[1];

if (runner || process.env.NODE_TEST_CONTEXT || process.execArgv.includes('--test')) {
  // The tests, and the programs that they start, see the options that they would without flow.
  const options = (process.env.NODE_OPTIONS || '').replace(/ ?--require "[^"]*flow-preload-\w+\.cjs"/g, '');
  if (options) process.env.NODE_OPTIONS = options;
  else delete process.env.NODE_OPTIONS;

  const flag = { jest: '--verbose', vitest: '--reporter=verbose' }[runner];
  const args = process.argv.slice(2);
  const chosen = args.some((arg) => /^--(reporters?|json|(no-)?verbose|version|help|listTests|showConfig)\b/.test(arg));
  if (flag && !chosen && !['bench', 'list', 'init'].includes(args[0])) {
    const end = args.indexOf('--');
    process.argv.splice(end < 0 ? process.argv.length : end + 2, 0, flag);
  }
}
