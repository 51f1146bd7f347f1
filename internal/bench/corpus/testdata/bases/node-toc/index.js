'use strict';

const { headings } = require('./lib/headings');
const { anchor, render } = require('./lib/render');

module.exports = { anchor, toc: (markdown) => render(headings(markdown)) };
