'use strict';

const fs = require('node:fs');
const { maxLength, banned } = require('../.stylerc.json');

for (const name of fs.readdirSync('lib')) {
  fs.readFileSync(`lib/${name}`, 'utf8').split('\n').forEach((line, i) => {
    const problems = banned.filter((word) => line.includes(word)).map((w) => `banned: ${w.trim()}`);
    if (line.length > maxLength) problems.push('line too long');
    for (const problem of problems) {
      console.error(`lib/${name}:${i + 1}: ${problem}`);
      process.exitCode = 1;
    }
  });
}
