// Under c8 or nyc a part would miss the project's threshold, and overwrite its reports.
// They still start the runner, since their settings may load a compiler.
'use strict';
const fs = require('fs');
const os = require('os');
const path = require('path');

module.exports = (program) => {
  const args = process.argv.slice(2);
  if (['report', 'check-coverage', 'merge'].includes(args[0])) process.exit(0);
  const command = args.findIndex((arg) => /^(?:--|_?mocha|jest|vitest|node|tsx|npm|npx|pnpm|yarn)(?:\.js)?$/.test(path.basename(arg)));
  if (command < 0) return;
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'flow-coverage-'));
  process.on('exit', () => fs.rmSync(folder, { recursive: true, force: true }));
  const replaced = /^(?:-o|--(?:temp|reports?)-dir(?:ectory)?)(?:=|$)/;
  const isValue = (i) => replaced.test(args[i - 1] || '') && !args[i - 1].includes('=');
  const own = args.slice(0, command).filter((arg, i) => !replaced.test(arg) && !isValue(i) && !/^--(?:100|check-coverage)\b/.test(arg));
  const quiet = {
    c8: [`--temp-directory=${folder}`, `--reports-dir=${folder}`, '--100=false'],
    nyc: [`--temp-dir=${folder}`, '--silent=true'],
  }[program];
  process.argv.splice(2, command, ...own, '--check-coverage=false', ...quiet);
};
