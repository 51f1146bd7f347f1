# At the tag v1.26.0, with Yarn 4:
#   YARN_NODE_LINKER=node-modules yarn workspaces focus es-toolkit
# The gate has every test but one, which builds and packs a release.
name: toss/es-toolkit
gate: npx vitest run --dir src
sources: ["src/**/*.ts"]
tests: ["**/*.spec.ts"]
cover: |
  npx vitest run --dir src --retry 5 --testTimeout 0 --coverage --coverage.reporter=lcovonly --coverage.reportOnFailure
  cp coverage/lcov.info "$COVERAGE"
  rm -r coverage
compile: >
  npx tsc --noEmit --strict --skipLibCheck --types node --target esnext --moduleResolution bundler --allowImportingTsExtensions "$FILE"
# The module's own tests go first, to save time. A mutant that they pass gets the whole suite.
screen: |
  ulimit -t 90
  run() { npx vitest run --dir src --bail 1 --retry 5 --testTimeout 120000 --passWithNoTests "$@"; }
  run "${FILE%.ts}.spec" && run
hangs: [Test timed out, Worker exited unexpectedly, Channel closed, out of memory]
prepare: npx vitest run --dir src chunk
# Vitest keeps the last results here, and starts with the files that failed.
forget: [node_modules/.vite/vitest/ba45ad8b66b446d53b3d16b7f46f4c1e/vitest]
rival:
  name: vitest related
  run: npx vitest related --run --dir src --bail 1 --passWithNoTests "$FILE"
function:
  file: src/array/chunk.ts
  text: "\nexport function double(n: number): number {\n  return n * 2;\n}\n"
test:
  file: src/array/chunk.spec.ts
  text: "\nit('doubles', async () => {\n  const { double } = await import('./chunk');\n  expect(double(2)).toBe(4);\n});\n"
