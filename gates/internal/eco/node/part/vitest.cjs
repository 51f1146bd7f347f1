// vitest hands itself to its reporters before it looks for files. One of flow's then filters and orders what it is about to run.
'use strict';
const path = require('path');
const part = require('./picks.cjs');

function describe(vitest, spec) {
  // Before vitest 3 a specification is a pair.
  const [project, id] = spec.moduleId ? [spec.project, spec.moduleId] : spec;
  const name = project.name ?? project.getName();
  const printed = path.join(vitest.config.root, path.relative(project.config.root, id));
  return { spec, project, name, printed, picks: part.picksOf(id, part.fromRoot(printed), name) };
}

// end leaves before any global set-up is run.
function end(text) {
  return new Promise(() => process.stdout.write(`No test files found, exiting with code 0\n${text}`, () => process.exit(0)));
}

function narrow(vitest) {
  const rank = (spec) => describe(vitest, spec).picks[0]?.rank ?? 0;
  vitest.config.sequence.sequencer = class extends vitest.config.sequence.sequencer {
    async sort(specs) {
      return (await super.sort(specs)).sort((a, b) => rank(a) - rank(b));
    }
  };
  const { runFiles } = vitest;
  vitest.runFiles = (specs) => {
    const found = specs.map((spec) => describe(vitest, spec));
    const chosen = found.filter(({ picks }) => picks.length);
    const listed = ({ name, printed }) => part.notes.lists({ runner: 'vitest', project: name, file: printed });
    if (part.list) return end(found.map(listed).join(''));
    if (!chosen.length) return end('');
    const pattern = part.namePattern(chosen.flatMap(({ picks }) => picks));
    if (pattern && ![vitest, ...chosen.map(({ project }) => project)].some(({ config }) => config.testNamePattern)) {
      vitest.configOverride.testNamePattern = new RegExp(pattern);
      process.stdout.write(part.notes.byName);
    }
    return runFiles.call(vitest, chosen.map(({ spec }) => spec), false);
  };
}

part.withdraw();
if (!['bench', 'list', 'init'].includes(process.argv[2])) {
  globalThis[Symbol.for('flow.narrow')] = narrow;
  if (!part.hasFlag(/^--reporter/)) part.addFlags('--reporter=verbose');
  if (part.stop && !part.hasFlag(/^--bail/)) part.addFlags('--bail=1');
  part.dropFlags(/^--(?:no-)?coverage(?:\.enabled)?(?:=.*)?$/);
  part.addFlags('--coverage.enabled=false', `--reporter=${part.slashed(path.join(__dirname, 'vitest-reporter.mjs'))}`);
}
