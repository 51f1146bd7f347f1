'use strict';

function anchor(text) {
  return text.toLowerCase().replace(/[^\w ]/g, '').replace(/ /g, '-');
}

function render(items) {
  return items
    .map(({ level, text }) => `${'  '.repeat(level - 1)}- [${text}](#${anchor(text)})\n`)
    .join('');
}

module.exports = { anchor, render };
