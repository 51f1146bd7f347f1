// V8 has one set of counters for a thread, and reading them resets them. So where the project measures too, flow only listens.
'use strict';
const { readdirSync, readFileSync } = require('fs');
const { Session } = require('inspector');
const path = require('path');
const v8 = require('v8');
const vm = require('vm');
const { threadId } = require('worker_threads');
const { guarded } = require('./notes.cjs');

const { now } = Date;
const began = now();
const { post } = Session.prototype;
const session = new Session();
session.connect();

// ask has its answer at once, since the session is in this thread.
/** @returns {Record<string, any>} */
function ask(method, parameters) {
  let failure, answer;
  post.call(session, method, parameters, (error, result) => ([failure, answer] = [error, result]));
  if (failure) throw failure;
  return answer;
}

const nodesFolder = process.env.NODE_V8_COVERAGE && path.resolve(process.env.NODE_V8_COVERAGE);
// With this flag node reads the counters where no script can listen.
const isHidden = `${process.execArgv} ${process.env.NODE_OPTIONS}`.includes('--experimental-test-coverage');
// Who has the counters: nobody yet, flow, node itself, another session, or one that does not count blocks.
let owner = isHidden ? 'closed' : nodesFolder ? 'node' : 'nobody';
let heapAtStart = 0;

function start() {
  if (owner !== 'nobody') return;
  ask('Profiler.enable');
  ask('Profiler.startPreciseCoverage', { callCount: true, detailed: true });
  owner = 'flow';
  heapAtStart = v8.getHeapStatistics().used_heap_size;
}

function stop() {
  if (owner !== 'flow') return;
  ask('Profiler.disable');
  owner = 'nobody';
}

// V8 keeps all that has run for as long as it counts.
function isCrowded() {
  const { used_heap_size: used, heap_size_limit: limit } = v8.getHeapStatistics();
  return owner === 'flow' && used - heapAtStart > Math.min(limit / 8, 200e6);
}

// relieve frees the test files that have ended.
function relieve() {
  stop();
  let collect = globalThis.gc;
  if (!collect) {
    v8.setFlagsFromString('--expose-gc');
    collect = vm.runInNewContext('gc');
    v8.setFlagsFromString('--no-expose-gc');
  }
  collect();
  start();
}

// takeFromNode has node write its file a moment early. What it writes as it ends is added to that by whoever reads them.
function takeFromNode() {
  const timeOf = (name) => Number(new RegExp(`^coverage-${process.pid}-(\\d+)-${threadId}\\.json$`).exec(name)?.[1]);
  const asked = now();
  v8.takeCoverage();
  // A file that is written in the same millisecond would get the same name.
  for (const taken = now(); now() <= taken + 1; );
  const names = readdirSync(nodesFolder).filter((name) => timeOf(name) >= began - 1);
  if (!names.some((name) => timeOf(name) >= asked - 1)) return undefined;
  return names.flatMap((name) => JSON.parse(readFileSync(path.join(nodesFolder, name), 'utf8')).result);
}

// take gives the counts since they were last read, or nothing if reading them would harm their owner.
function take(isLast) {
  if (owner === 'flow') return ask('Profiler.takePreciseCoverage').result;
  return owner === 'node' && isLast ? takeFromNode() : undefined;
}

// share steps back for a session that turns to the profiler. It hands on all counts that are read, and says when counting ends.
function share(onCounts, onEnd) {
  const see = guarded((method, parameters) => {
    if (method === 'Profiler.startPreciseCoverage' && parameters?.detailed && parameters.callCount && owner === 'closed') {
      owner = 'session';
    } else if (/^Profiler\.(?:enable|disable|stopPreciseCoverage)$/.test(method) && owner !== 'closed') {
      if (owner === 'flow') onCounts(take(false));
      stop();
      owner = 'closed';
      onEnd();
    }
  });
  const hear = guarded((answer) => answer && onCounts(answer.result));
  Session.prototype.post = function (method, ...rest) {
    see(method, rest[0]);
    if (method !== 'Profiler.takePreciseCoverage') return post.call(this, method, ...rest);
    const callback = typeof rest.at(-1) === 'function' ? rest.pop() : undefined;
    return post.call(this, method, rest[0], (error, answer) => {
      hear(answer);
      callback?.(error, answer);
    });
  };
}

// countAt gives how often the code at an offset ran, or nothing if V8 has counted only the calls of its function.
function countAt(functions, offset, length) {
  let count = 0;
  let isInClass = false;
  // Functions and their ranges come outermost first.
  for (const { functionName, ranges, isBlockCoverage } of functions) {
    const [{ startOffset, endOffset }] = ranges;
    const isScript = !functionName && startOffset === 0 && endOffset >= length;
    // A statement that starts with a function runs without calling it.
    if (!isScript && (offset <= startOffset || offset >= endOffset)) continue;
    const own = ranges.filter((range) => range.startOffset <= offset && offset < range.endOffset).pop().count;
    // The ranges of a class's static and other fields overlap.
    const isInitializer = /^<\w+_initializer>$/.test(functionName);
    if (own || !isInitializer || !isInClass) count = own && !isBlockCoverage ? undefined : own;
    isInClass = isInitializer;
  }
  return count;
}

const isCounting = () => owner !== 'nobody' && owner !== 'closed';

module.exports = { session, ask, start, isCrowded, relieve, take, share, countAt, isCounting, isListening: () => owner === 'session' };
