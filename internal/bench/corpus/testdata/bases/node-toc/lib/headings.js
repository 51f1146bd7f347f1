'use strict';

function headings(markdown) {
  const found = [];
  let fenced = false;
  for (const line of markdown.split('\n')) {
    if (line.startsWith('~~~')) fenced = !fenced;
    const match = /^(#{1,6}) (.+)$/.exec(line);
    if (match && !fenced) found.push({ level: match[1].length, text: match[2] });
  }
  return found;
}

module.exports = { headings };
