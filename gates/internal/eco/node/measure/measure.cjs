// Sets a thread up to be measured.
'use strict';
const { realpathSync } = require('fs');
const { guarded } = require('./notes.cjs');
const escapes = require('./escapes.cjs');

// A package manager runs the project's code only in other processes.
function isManager() {
  const program = process.argv[1] || '';
  if (!/[\\/](?:npm|npx|pnpm|yarn|corepack)(?:-[\w.]+|\.c?js)?$/.test(program)) return false;
  return /node_modules|corepack|yarn/.test(realpathSync(program));
}

// node --test has no inspector while it only starts a process for each file.
const isStarter = () => process.execArgv.includes('--test') && !/isolation[= ]none/.test(process.execArgv.join(' '));

guarded(() => {
  escapes.watchPrograms();
  if (isManager() || isStarter()) return;
  require('./scripts.cjs');
  escapes.watchReads();
})();
