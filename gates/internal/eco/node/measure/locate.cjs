// Finds the statements in question in a script that V8 has compiled.
'use strict';
const { existsSync, readFileSync, statSync } = require('fs');
const path = require('path');
const { root, folder, asked, fromRoot, write, doubt } = require('./notes.cjs');
const sourcemap = require('./sourcemap.cjs');

const stem = (file) => path.basename(file).replace(/\.\w+$/, '');
const askedByStem = new Map();
for (const name of asked.keys()) askedByStem.set(stem(name), [...(askedByStem.get(stem(name)) || []), name]);
const namesakes = (file) => askedByStem.get(stem(file)) || [];

// A folder such as node_modules/.cache holds the project's own code.
const isDependency = (file) => /node_modules[\\/][^.]|[\\/]\.pnp\./.test(file);
const isFile = (file) => existsSync(file) && statSync(file).isFile();
const bodyOf = (text) => text.replace(/^\uFEFF?(?:#!.*)?/, '');
const lineStarts = (text) => [0, ...Array.from(text.matchAll(/\n/g), (end) => end.index + 1)];

function remembered(compute) {
  const known = new Map();
  return (key) => (known.has(key) ? known : known.set(key, compute(key))).get(key);
}

// original counts columns and offsets as V8 does, in UTF-16 units and with no byte order mark.
const original = remembered((name) => {
  const whole = readFileSync(path.join(root, name), 'utf8');
  const [lines, text] = [whole.split('\n'), whole.replace(/^\uFEFF/, '')];
  const starts = lineStarts(text);
  const spots = asked.get(name).map((spot) => {
    const column = Buffer.from(lines[spot.line - 1]).toString('utf8', 0, spot.column - 1).replace(/^\uFEFF/, '').length;
    return { line: spot.line, lines: spot.lines || [], column, offset: starts[spot.line - 1] + column };
  });
  const telling = spots.map((spot) => lines[spot.line - 1].trim()).filter((line) => line.length > 30 && !/\b(?:require|import|exports)\b/.test(line));
  return { text, body: bodyOf(text), spots, telling: telling.slice(0, 10) };
});

// verbatim finds a file that a loader has at most wrapped.
function verbatim(name, code) {
  const { text, body, spots } = original(name);
  const at = code.indexOf(body);
  return at < 0 ? undefined : spots.map(({ line, offset }) => ({ name, line, offsets: [offset + at - (text.length - body.length)] }));
}

// Before version 30, jest does not tell V8 that it has put this before the first line.
const jestWrapper = /^\(\{"Object\.<anonymous>":function\([^)]*\)\{/;

function mapped(name, script, code, map, index) {
  const [byLine, starts] = [sourcemap.segments(map, index), lineStarts(code)];
  const wrapper = jestWrapper.exec(code)?.[0].length ?? -script.startColumn;
  const offsetOf = ({ toLine, toColumn }) => {
    const line = toLine - script.startLine;
    let offset = starts[line] + toColumn + (line ? 0 : wrapper);
    while (code[offset] === ' ' || code[offset] === '\t') offset++;
    return offset;
  };
  return original(name).spots.flatMap(({ line, lines, column }) => {
    const own = [line, ...lines.filter((other) => other > line)].map((each) => byLine.get(each) || []);
    const from = [own[0].filter((segment) => segment.column >= column), ...own.slice(1)].find((segments) => segments.length) || [];
    const first = from.reduce((least, segment) => Math.min(least, segment.column), Infinity);
    const offsets = from.filter((segment) => segment.column === first).map(offsetOf).filter((offset) => offset < code.length);
    if (offsets.length) return [{ name, line, offsets }];
    // A bundler also drops code that could run, and may move it into other statements.
    if (own.flat().length || !byLine.size || map.sources.length > 1) doubt('its source map leaves out a statement', name);
    else write({ file: name, inert: [line] });
    return [];
  });
}

function isCurrent(name, file, content) {
  const plain = (text) => bodyOf(text).replace(/\r/g, '').trim();
  if (typeof content === 'string') return plain(content) === plain(original(name).text);
  // What is not in a file was compiled just now.
  return !isFile(file) || statSync(file).mtimeMs >= statSync(path.join(root, name)).mtimeMs;
}

const written = remembered(() => readFileSync(path.join(folder, 'sources'), 'utf8'));

// suspect doubts the files that another one, which ran and leads to no source, may have been built from.
const suspect = remembered((file) => {
  const name = fromRoot(file);
  if (isDependency(file) || !isFile(file)) return;
  const why = `${name} ran, which may be built from it and has no source map`;
  if (!written().includes(`\0${name}\0`) || /(?:^|\/)(?:dist|build|out)\/.*js$|(?:\.min|bundle)\.[cm]?js$/.test(name)) return doubt(why);
  if (!/\.[cm]?js$/.test(name) || /\.(?:test|spec)\.\w+$/.test(name)) return;
  const text = readFileSync(file, 'utf8');
  for (const other of asked.keys()) {
    const isCompiled = stem(other) === stem(name) && (path.extname(other) !== path.extname(name) || text.includes('__esModule'));
    const { telling } = original(other);
    if (isCompiled || telling.filter((line) => text.includes(line)).length * 2 > telling.length) doubt(why, other);
  }
});

// locate gives the places of statements in a script, as { name, line, offsets }. read gives the script's text.
function locate(script, file, read) {
  const own = fromRoot(file);
  const asItIs = asked.has(own) && verbatim(own, read());
  const map = script.sourceMapURL && sourcemap.load(script.sourceMapURL, file);
  const places = asItIs || [];
  let isPlaced = Boolean(asItIs);
  (map ? map.sources : []).forEach((source, index) => {
    // A bundler may spell sources in its own way, and then their content tells.
    const isReal = existsSync(source);
    const names = isReal ? [fromRoot(source)].filter((name) => asked.has(name)) : namesakes(source);
    if (!names.length) suspect(source);
    for (const name of names.filter((each) => !asItIs || each !== own)) {
      if ((isReal || map.contents[index]) && isCurrent(name, file, map.contents[index])) places.push(...mapped(name, script, read(), map, index));
      else doubt('what ran was compiled from another version of it', name);
      isPlaced ||= name === own;
    }
  });
  if (asked.has(own) && !isPlaced) doubt('it was compiled with no source map', own);
  else if (!asked.has(own) && !map?.sources?.length) suspect(file);
  return places;
}

// A file may have been installed among the dependencies, or linked there. A loader's wrapper is short.
const mayBeCopy = ({ url, length }) => namesakes(url).some((name) => Math.abs(length - original(name).text.length) < 200);
const locateCopy = (file, read) => namesakes(file).flatMap((name) => verbatim(name, read()) || []);

module.exports = { isDependency, mayBeCopy, locate, locateCopy, suspect };
