// Reads source maps from the original to the generated text, which node's own SourceMap cannot.
'use strict';
const { readFileSync } = require('fs');
const path = require('path');
const { fileURLToPath } = require('url');

const digits = new Map([...'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/'].map((digit, value) => [digit, value]));

const pathOf = (url) => (url.startsWith('file://') ? fileURLToPath(url) : url.replace(/\?.*/, ''));

// load gives nothing for a map that is absent or in sections. Its sources are made absolute.
function load(url, script) {
  try {
    const inline = /^data:[^,]*?(;base64)?,/.exec(url);
    const file = inline ? script : path.resolve(path.dirname(script), pathOf(url));
    const data = inline && url.slice(inline[0].length);
    const map = JSON.parse(inline ? (inline[1] ? Buffer.from(data, 'base64').toString() : decodeURIComponent(data)) : readFileSync(file, 'utf8'));
    const sources = map.sources.map((source) => path.resolve(path.dirname(file), pathOf(map.sourceRoot || ''), pathOf(source || '')));
    return { sources, contents: map.sourcesContent || [], mappings: map.mappings };
  } catch {
    return undefined;
  }
}

function numbers(segment) {
  const found = [];
  let [value, shift] = [0, 0];
  for (const digit of segment) {
    const bits = digits.get(digit);
    value += (bits & 31) << shift;
    shift += 5;
    if (bits < 32) {
      found.push(value & 1 ? -(value >>> 1) : value >>> 1);
      value = shift = 0;
    }
  }
  return found;
}

// segments gives, for each line of one source, its columns and where they went. The key counts from 1, and all else from 0.
function segments(map, wanted) {
  const byLine = new Map();
  let [source, line, column] = [0, 1, 0];
  map.mappings.split(';').forEach((group, toLine) => {
    let toColumn = 0;
    for (const steps of group ? group.split(',').map(numbers) : []) {
      toColumn += steps[0];
      if (steps.length < 4) continue;
      source += steps[1];
      line += steps[2];
      column += steps[3];
      if (source !== wanted) continue;
      if (!byLine.has(line)) byLine.set(line, []);
      byLine.get(line).push({ column, toLine, toColumn });
    }
  });
  return byLine;
}

module.exports = { pathOf, load, segments };
