// See vitest.cjs.
export default class {
  onInit(vitest) {
    globalThis[Symbol.for('flow.narrow')](vitest);
  }
}
