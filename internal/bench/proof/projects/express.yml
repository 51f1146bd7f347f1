name: expressjs/express
tip: a3714473
setup: |
  npm pkg delete devDependencies.eslint devDependencies.nyc
  npm install --silent c8@10
gate: npm test
sources: ["lib/*.js"]
commits: 3
reference: |
  node_modules/.bin/c8 --all --include lib --reporter lcovonly npm test; status=$?
  mv coverage/lcov.info "$COVERAGE"; rm -r coverage; exit $status
