// The part that flow asks for, as it wrote it beside this file, and what the runners' scripts share.
'use strict';
const fs = require('fs');
const path = require('path');
// @ts-expect-error flow writes it for each run.
const { root, dir, picks, stop, list, onlyTests } = require('./part.json');

const slashed = (file) => file.split(path.sep).join('/');
const realPath = (file) => (fs.existsSync(file) ? fs.realpathSync(file) : file);
const fromRoot = (file) => slashed(path.relative(root, realPath(path.resolve(file))));
const read = (file) => (fs.statSync(file, { throwIfNoEntry: false })?.isFile() ? fs.readFileSync(file, 'utf8') : '');
const isScript = (file) => /\.(?:[cm]?[jt]sx?|vue|svelte|coffee)$/.test(file);

// A pick is filed under its suite if it has one, since a failure's file may be any file of its stack.
const byOwner = new Map();
// mocha and node:test name no suites.
const titled = [];
picks.forEach(({ file, suite, name }, rank) => {
  const pick = { rank, file, name: name?.replace(/ #\d+$/, '') };
  if (suite || !name || name === file) {
    if (!byOwner.has(suite || file)) byOwner.set(suite || file, []);
    byOwner.get(suite || file).push(suite ? pick : { rank });
  } else if (!file || isScript(file)) {
    titled.push(pick);
  }
});

// picksOf gives a file's picks, in order. A report may spell it as printed, and put a project's name before it.
function picksOf(file, printed = fromRoot(file), project = '') {
  const spellings = new Set([fromRoot(file), printed].flatMap((name) => [name, `${project} ${name}`.trim()]));
  return [...spellings].flatMap((owner) => byOwner.get(owner) || []).sort((a, b) => a.rank - b.rank);
}

// mayHold reports whether a test with no suite can be in a file. The pick's own file counts only if it is seen to define the test.
function mayHold(file, pick) {
  if (pick.isPlaced === undefined) {
    const own = path.join(root, pick.file || '');
    const title = pick.name.split(' > ')[0];
    const defines = [...'\'"`'].some((quote) => read(own).includes(quote + title + quote));
    pick.isPlaced = /test|spec/i.test(pick.file || '') && (defines || !fs.existsSync(own));
  }
  return !pick.isPlaced || pick.file === fromRoot(file);
}

// namePattern matches the picks if they are all by name. The runners join a test's titles with spaces, and a report has one line of it.
function namePattern(chosen) {
  if (!chosen.length || !chosen.every((pick) => pick.name)) return undefined;
  const escaped = (name) => name.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&').replace(/\s+(?:>\s+)?/g, '[\\s>›]+');
  return `(?:^|\\s)(?:${chosen.map((pick) => escaped(pick.name)).join('|')})\\s*(?:$|\\n)`;
}

// The notes are read in notes.go.
const notes = {
  byName: 'flow runs only the tests that it picked by name\n',
  leftOut: 'flow leaves this file out\n',
  listed: 'flow lists this file\n',
  lists: (named) => `flow lists for ${JSON.stringify(named)}\n`,
};

// withdraw keeps the part from the programs that the tests start.
function withdraw() {
  const options = (process.env.NODE_OPTIONS || '').replace(/--require "[^"]*\/flow-part\.cjs" ?/g, '').trim();
  if (options) process.env.NODE_OPTIONS = options;
  else delete process.env.NODE_OPTIONS;
}

const hasFlag = (pattern) => process.argv.slice(2).some((arg) => pattern.test(arg));

function dropFlags(pattern) {
  process.argv.splice(2, Infinity, ...process.argv.slice(2).filter((arg) => !pattern.test(arg)));
}

function addFlags(...flags) {
  const end = process.argv.indexOf('--', 2);
  process.argv.splice(end < 0 ? process.argv.length : end, 0, ...flags);
}

module.exports = {
  dir, stop, list, onlyTests, titled, notes, slashed, fromRoot, read, picksOf, mayHold, namePattern, withdraw, hasFlag, dropFlags, addFlags,
};
