'use strict';

const assert = require('node:assert');
const fs = require('node:fs');
const { describe, it } = require('node:test');
const { anchor, toc } = require('..');

describe('anchor', () => {
  it('lower-cases', () => {
    assert.strictEqual(anchor('FAQ'), 'faq');
  });

  it('drops punctuation', () => {
    assert.strictEqual(anchor('Why?'), 'why');
  });

  it('joins every word', () => {
    assert.strictEqual(anchor('How to install'), 'how-to-install');
  });
});

describe('toc', () => {
  it('matches the snapshot', () => {
    const want = fs.readFileSync(`${__dirname}/__snapshots__/guide.snap`, 'utf8');
    assert.strictEqual(toc('# Guide\n## Setup\n### Linux\n'), want);
  });
});
