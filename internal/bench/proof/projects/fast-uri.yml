name: fastify/fast-uri
tip: c6a74bf
setup: npm install --silent --prefix .new tape@5 ajv@8 c8@10 && mv .new/node_modules . && rm -r .new
gate: npm run test:unit
sources: [index.js, "lib/*.js"]
commits: 25
reference: |
  node_modules/.bin/c8 --all --include index.js --include lib --reporter lcovonly npm run test:unit; status=$?
  mv coverage/lcov.info "$COVERAGE"; rm -r coverage; exit $status
