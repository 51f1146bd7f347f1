# c8 cannot see into Vitest. The reference is Vitest 3's own V8 coverage, which uses c8's converter, v8-to-istanbul.
name: unjs/ufo
tip: 11308c0
setup: |
  npm install --silent --prefix .new vite@6 vitest@3 @vitest/coverage-v8@3 typescript@5 @stryker-mutator/core@9 @stryker-mutator/vitest-runner@9
  mv .new/node_modules . && rm -r .new
gate: npx vitest run
sources: ["src/*.ts"]
tests: ["test/*.test.ts"]
commits: 8
reference: |
  npx vitest run --coverage --coverage.include src --coverage.reporter lcovonly --coverage.reportOnFailure; status=$?
  mv coverage/lcov.info "$COVERAGE"; rm -r coverage; exit $status
cost:
  Vitest: npx vitest run
mutants: 5
rival: |
  npx stryker run --testRunner vitest --concurrency 1 --reporters json --mutate "$LINES"
  node -p 'Object.values(require("./reports/mutation/mutation.json").files).flatMap(f => f.mutants).length'
  rm -r reports
