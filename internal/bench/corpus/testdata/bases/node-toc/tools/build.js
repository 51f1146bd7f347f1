'use strict';

const fs = require('node:fs');
const { toc } = require('..');

fs.mkdirSync('out', { recursive: true });
fs.writeFileSync('out/contents.md', toc(fs.readFileSync('README.md', 'utf8')));
