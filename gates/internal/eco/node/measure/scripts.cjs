// Follows the scripts that V8 compiles in this thread, and notes which of their statements in question ran.
'use strict';
const path = require('path');
const { isMainThread, MessagePort } = require('worker_threads');
const counters = require('./counters.cjs');
const { isDependency, mayBeCopy, locate, locateCopy, suspect } = require('./locate.cjs');
const { asked, fromRoot, write, doubt, guarded, before, beforeNew } = require('./notes.cjs');
const { pathOf } = require('./sourcemap.cjs');

const looksLikeTest = (name) => /(?:^|[/._-])(?:tests?|specs?)[/._-]/.test(name);
const isSetting = (name) => /\.config\.|rc\.\w+$/.test(path.basename(name));
const program = process.argv[1] || '';

// The scripts that hold statements in question: by their id, or in jest's sandbox by their file and length.
const followed = new Map();
// The places in each version of a file that has been seen.
const located = new Map();
// What is yet to be written: lines by file, and the test file that ran them.
let ran = new Map();
let test = process.env.NODE_TEST_CONTEXT && isMainThread && looksLikeTest(fromRoot(program)) ? program : undefined;
// isHeard means that the counters have been read since the last script was loaded.
let [isOpen, isHeard, isMeasured, isJest, isBetweenFiles] = [false, false, false, false, false];
let partFolder;

const note = (name, line) => ran.set(name, (ran.get(name) || new Set()).add(line));
const isFlows = (file) => path.dirname(file) === partFolder || /flow-preload-\w+\.cjs$/.test(file);

// inSandbox finds a script of jest's that has no id yet. One that jest has loaded in another way is doubted.
function inSandbox({ scriptId, url, functions }) {
  const { startOffset, endOffset } = functions[0].ranges[0];
  const file = pathOf(url);
  if (!path.isAbsolute(file)) return undefined;
  // Only a script that has been loaded since the last reading shows its length.
  if (startOffset || functions[0].functionName) return undefined;
  const script = followed.get(`${file} ${endOffset}`);
  if (script) followed.set(scriptId, script);
  else if (asked.has(fromRoot(file))) doubt('jest ran it outside the tests', fromRoot(file));
  else if (!located.has(file) && !isFlows(file)) suspect(file);
  return script;
}

function count(results) {
  for (const result of results) {
    const isOther = !isJest || (isDependency(result.url) && !located.has(pathOf(result.url)));
    const script = followed.get(result.scriptId) || (isOther ? undefined : inSandbox(result));
    for (const { name, line, offsets } of script?.places || []) {
      const counts = offsets.map((offset) => counters.countAt(result.functions, offset, script.length));
      if (counts.some(Boolean)) note(name, line);
      else if (counts.includes(undefined)) doubt('V8 counted only the calls of its functions', name);
    }
  }
  isHeard = true;
}

// flush writes what has run. Unless more may follow, it says that nothing is held back.
function flush({ isLast = false, mustTake = false, mayGoOn = /** @type {(script: { isSandboxed: boolean }) => boolean} */ (() => false) } = {}) {
  const results = (isOpen || mustTake) && counters.take(isLast);
  if (results) count(results);
  const isAll = results || (isHeard && (counters.isListening() || !counters.isCounting()));
  const closes = isOpen && isAll && ![...followed.values()].some(mayGoOn);
  const notes = [...ran].map(([file, lines]) => ({ file, ran: [...lines], test: test && { file: fromRoot(test) } }));
  if (isMeasured && (notes.length || closes)) write(...notes, ...(closes ? [{ open: false }] : []));
  isOpen &&= !closes;
  ran = new Map();
}

// jest compiles hundreds of modules for each test file, which the debugger would make twice as slow. So flow watches its calls of vm.
function hookJest(runtimeFile) {
  const Runtime = require.cache[runtimeFile]?.exports.default;
  if (isJest || !Runtime?.prototype.teardown) return;
  isJest = true;
  counters.ask('Debugger.disable');
  counters.start();
  const vm = require('vm');
  before(vm, 'compileFunction', ([code, , options]) => seeSandboxed(code, options?.filename));
  beforeNew(vm, 'Script', ([code, options]) => seeSandboxed(code, options?.filename));
  if (vm.SourceTextModule) beforeNew(vm, 'SourceTextModule', ([code, options]) => seeSandboxed(code, options?.identifier));
  // jest drops the test file's context here, and may kill a worker once it has answered.
  before(Runtime.prototype, 'teardown', (_, runtime) => {
    test = runtime._testPath;
    flush({ mayGoOn: (script) => !script.isSandboxed });
    test = undefined;
    for (const [id, script] of followed) if (script.isSandboxed && isHeard) followed.delete(id);
    isBetweenFiles = true;
  });
}

function seeSandboxed(code, url) {
  // Only now has jest let go of the last test file.
  if (isBetweenFiles && counters.isCrowded()) {
    flush({ mustTake: true, mayGoOn: () => true });
    counters.relieve();
  }
  isBetweenFiles = false;
  if (!url || (isDependency(url) && !mayBeCopy({ url, length: code.length }))) return;
  const sourceMapURL = /^\/\/# sourceMappingURL=(\S+)/.exec(code.slice(code.lastIndexOf('//# sourceMappingURL=')))?.[1];
  see({ url, code, sourceMapURL, hash: code, length: code.length, startLine: 0, startColumn: 0, scriptId: `${pathOf(url)} ${code.length}` });
}

// vitest kills a worker once it has answered. Before version 4 the answer is tinypool's.
function hookVitest() {
  const check = ([message]) => {
    if (message?.type === 'testfileFinished' || (message?.taskId !== undefined && 'usedMemory' in message)) flush();
  };
  if (!isMainThread) before(MessagePort.prototype, 'postMessage', check);
  else if (process.send) before(process, 'send', check);
}

function enter(name, isInQuestion) {
  const current = globalThis.__vitest_worker__?.filepath;
  if (current && current !== test) {
    if (test) flush();
    test = current;
  }
  // A process that has loaded neither a test nor a file in question says nothing of how the tests ran.
  if (!isMeasured && (test || isInQuestion || (looksLikeTest(name) && !isSetting(name)))) {
    isMeasured = true;
    write({});
  }
  if ((test || isJest) && !asked.has(name) && !/^\.\.|node_modules/.test(name)) note(name, 1);
}

// see takes a script as the debugger describes it, or with its code.
function see(script) {
  const { scriptId, length } = script;
  const url = script.url.startsWith('data:') ? '' : script.url;
  if (url.startsWith('node:') || (!url && !script.sourceMapURL)) return;
  if (url.endsWith('jest-runtime/build/index.js')) queueMicrotask(guarded(() => hookJest(pathOf(url))));
  if (isDependency(url) && !mayBeCopy(script)) return;
  const file = path.resolve(pathOf(url));
  if (file.endsWith('flow-part.cjs')) partFolder = path.dirname(file);
  if (isFlows(file)) return;

  let { code } = script;
  const read = () => (code ??= counters.ask('Debugger.getScriptSource', { scriptId }).scriptSource);
  const isOwn = !isDependency(file) && (url !== path.basename(url) || Boolean(script.sourceMapURL) || asked.has(fromRoot(file)));
  const versions = located.get(file) || located.set(file, new Map()).get(file);
  if (!versions.has(script.hash)) versions.set(script.hash, isOwn ? locate(script, file, read) : locateCopy(file, read));
  const places = versions.get(script.hash);
  if (!isOwn && !places.length) return;

  const isInQuestion = places.length > 0 || asked.has(fromRoot(file));
  enter(isOwn && url ? fromRoot(file) : '..', isInQuestion);
  // V8 counts only in code that it compiles later. A runner loads a test before the code that it tests.
  if (!counters.isCounting()) for (const { name } of places) doubt('it was loaded while V8 was not counting', name);
  else if (isInQuestion) followed.set(scriptId, { places, length, isSandboxed: 'code' in script });
  if (!isSetting(file)) counters.start();
  if (followed.size && !isOpen) write({ open: true });
  [isOpen, isHeard] = [isOpen || followed.size > 0, false];
}

// A runner that ends its own measuring is through with the test file. Any other program may go on.
function lose() {
  for (const { places, isSandboxed } of followed.values()) {
    const isThrough = isHeard && (isSandboxed || globalThis.__vitest_worker__);
    if (!isThrough) for (const { name } of places) doubt('the project stopped V8 from counting', name);
  }
}

// hookExit comes after the program's own listeners, one of which may end the process.
function hookExit() {
  const end = guarded(() => flush({ isLast: true, mustTake: isJest }));
  const own = Object.hasOwn(process, 'emit') && process.emit;
  function emit(event, ...args) {
    try {
      return (own || Object.getPrototypeOf(process).emit).call(this, event, ...args);
    } finally {
      if (event === 'exit') end();
    }
  }
  Object.defineProperty(process, 'emit', { value: emit, writable: true, configurable: true });
  before(process, 'reallyExit', end);
}

hookExit();
if (process.env.VITEST) hookVitest();
counters.share(count, lose);
// A tool such as a linter is not slowed by counting until it loads some of the project's code.
if (!isMainThread || !/node_modules/.test(program)) counters.start();
counters.ask('Debugger.enable', { maxScriptsCacheSize: 0 });
counters.ask('Debugger.setSkipAllPauses', { skip: true });
counters.session.on('Debugger.scriptParsed', guarded(({ params }) => see(params)));
