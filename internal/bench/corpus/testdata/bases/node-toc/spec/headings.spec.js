'use strict';

const assert = require('node:assert');
const { describe, it } = require('node:test');
const { headings } = require('../lib/headings');

describe('headings', () => {
  it('reads the level', () => {
    assert.deepStrictEqual(headings('## Usage'), [{ level: 2, text: 'Usage' }]);
  });

  it('needs a space after the hashes', () => {
    assert.deepStrictEqual(headings('#hashtag'), []);
  });

  it('ignores fenced code', () => {
    assert.deepStrictEqual(headings('~~~\n# comment\n~~~'), []);
  });
});
