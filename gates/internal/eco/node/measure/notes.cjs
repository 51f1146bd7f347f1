// What flow asks, and the file in which this thread answers. See coverage.Probe.
'use strict';
const { appendFileSync } = require('fs');
const path = require('path');
const { threadId } = require('worker_threads');
// @ts-expect-error flow writes it for each run.
const { root, folder, files } = require('../../request.json');

const out = path.join(folder, 'out', `${process.pid}-${threadId}-${process.hrtime.bigint()}`);
const doubted = new Set();
let unwritten = '';

function write(...notes) {
  unwritten += notes.map((note) => `${JSON.stringify(note)}\n`).join('');
  try {
    appendFileSync(out, unwritten);
    unwritten = '';
  } catch {
    // The folder is gone, or a test has replaced the file system for a while.
  }
}

// doubt is about every file unless one is named.
function doubt(why, file) {
  if (!doubted.has(file)) write({ doubt: why, file });
  doubted.add(file);
}

// guarded keeps a fault in flow's scripts from the program that is measured.
function guarded(action) {
  return (...args) => {
    try {
      action(...args);
    } catch (error) {
      doubt(`measuring failed: ${error}`);
    }
  };
}

// before has an action see the calls of a method.
function before(owner, name, action) {
  const [apply, watch] = [Reflect.apply, guarded(action)];
  owner[name] = new Proxy(owner[name], {
    apply(method, self, args) {
      watch(args, self);
      return apply(method, self, args);
    },
  });
}

// beforeNew has an action see the calls of a constructor.
function beforeNew(owner, name, action) {
  const [construct, watch] = [Reflect.construct, guarded(action)];
  owner[name] = new Proxy(owner[name], {
    construct(made, args, target) {
      watch(args);
      return construct(made, args, target);
    },
  });
}

const fromRoot = (file) => path.relative(root, file).split(path.sep).join('/');

module.exports = { root, folder, asked: new Map(Object.entries(files)), fromRoot, write, doubt, guarded, before, beforeNew };
