// flow loads this into each node that a gate starts. A daemon keeps the option, so this file outlives the folder that it leads to.
'use strict';
try {
  if (process.env.FLOW_MEASURE_NODE) require(`${process.env.FLOW_MEASURE_NODE}/node_modules/flow/measure.cjs`);
} catch {
  // The run is over.
}
