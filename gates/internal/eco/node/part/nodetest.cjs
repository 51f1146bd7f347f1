// node:test starts a process for each file that it has found. One with no pick ends before it loads anything.
'use strict';
const fs = require('fs');
const part = require('./picks.cjs');

const hasPick = (file) => part.picksOf(file).length > 0 || part.titled.some((pick) => part.mayHold(file, pick));

if (process.env.NODE_TEST_CONTEXT) {
  part.withdraw();
  if (part.list || !hasPick(process.argv[1])) {
    fs.writeSync(1, part.list ? part.notes.listed : part.notes.leftOut);
    process.exit(0);
  }
} else if (!part.list && process.argv.length > 1) {
  // Files that are given by name need no process. With none left, node would look for files by itself.
  const kept = process.argv.slice(1).filter((arg) => !part.read(arg) || hasPick(arg));
  process.argv.splice(1, Infinity, ...(kept.length ? kept : [process.argv[1]]));
}
