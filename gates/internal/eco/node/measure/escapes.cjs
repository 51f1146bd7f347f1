// Doubts the ways by which the project's code can run where flow does not see it.
'use strict';
const children = require('child_process');
const fs = require('fs');
const path = require('path');
const threads = require('worker_threads');
const { folder, asked, fromRoot, doubt, before, beforeNew } = require('./notes.cjs');

const otherEngine = /^(?:bunx?|deno|workerd|electron|cypress|(?:google[- ])?chrom(?:e|ium)|headless_shell|firefox|msedge|pw_run|\w+driver)\b/i;

function checkEnvironment(env, what) {
  if (!`${env.NODE_OPTIONS}`.includes('flow-measure-') || env.FLOW_MEASURE_NODE !== folder) doubt(`${what} was started with an environment of its own`);
}

function checkProgram(/** @type {string[]} */ [program, ...args], env) {
  // The words of a shell's line may be programs too.
  const line = /^(?:\w*sh|cmd\.exe|env)$/.test(path.basename(program)) ? args.join(' ') : '';
  const engine = [program, ...line.split(/[\s;&|"']+/)].map((word) => path.basename(word)).find((word) => otherEngine.test(word));
  if (engine) doubt(`${engine} was started, which may run scripts by itself`);
  // flow deals with the gate's own scripts, by a folder on the PATH.
  const replaces = /\benv -[i ]|NODE_OPTIONS=(?!.*\$\{?NODE_OPTIONS)/.test(line) && !`${env.PATH}`.includes(folder);
  checkEnvironment(replaces ? {} : env, path.basename(program));
}

function watchPrograms() {
  before(children.ChildProcess.prototype, 'spawn', ([{ file, args, envPairs }]) => {
    const env = envPairs ? Object.fromEntries(envPairs.map((pair) => pair.split(/=(.*)/s))) : process.env;
    checkProgram([file, ...(args || []).slice(1)], env);
  });
  for (const name of ['spawnSync', 'execFileSync', 'execSync']) {
    before(children, name, ([program, ...rest]) => {
      const options = rest.find((each) => each && !Array.isArray(each)) || {};
      const shell = name === 'execSync' || options.shell ? ['sh'] : [];
      checkProgram([...shell, `${program}`, ...(rest.find(Array.isArray) || [])], options.env || process.env);
    });
  }
  beforeNew(threads, 'Worker', ([, { env = undefined, execArgv = undefined } = {}]) => {
    if (env || execArgv) checkEnvironment(env && typeof env === 'object' ? env : process.env, 'a thread');
  });
}

// watchReads is for a test that reads a file to evaluate it, or to serve it. Loaders and linters read files as well, and are let be.
function watchReads() {
  const names = new Set([...asked.keys()].map((name) => path.basename(name)));
  const check = ([target]) => {
    const file = typeof target === 'string' ? target : target?.pathname;
    if (!file || !names.has(path.basename(file)) || !asked.has(fromRoot(path.resolve(file)))) return;
    const caller = callers().find((each) => each && !each.startsWith(__dirname));
    if (caller && !/^node:|node_modules|\.pnp\./.test(caller)) doubt('the project reads it as text, and may run that', fromRoot(path.resolve(file)));
  };
  for (const name of ['readFileSync', 'readFile']) before(fs, name, check);
  before(fs.promises, 'readFile', check);
}

function callers() {
  const { prepareStackTrace, stackTraceLimit } = Error;
  try {
    Object.assign(Error, { prepareStackTrace: (_, frames) => frames.map((frame) => frame.getFileName()), stackTraceLimit: 8 });
    // While another stack is being spelled, this one is text.
    const { stack } = new Error();
    return Array.isArray(stack) ? stack : [];
  } finally {
    Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  }
}

module.exports = { watchPrograms, watchReads };
