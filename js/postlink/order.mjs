// gzip finds a repeat only within 32 KB, and Go's linker leaves functions that are alike megabytes apart.

/** A little less than gzip's window, so that the next function fits too. */
const windowSize = 24_000;
const fingerprintBits = 22;
/** A run that more functions have is nearly always in the window, whatever the order. */
const commonest = 200;

/** Returns the hashes of one in four of a function's runs of 16 bytes. The choice depends only on the run. */
function fingerprintsOf(body) {
  const found = new Set();
  let rolling = 0;
  for (const byte of body) {
    rolling = ((rolling << 2) + Math.imul(byte + 1, 0x9e3779b1)) | 0;
    const mixed = Math.imul(rolling ^ (rolling >>> 15), 0x85ebca6b);
    if (mixed >>> 30 === 0) {
      found.add(mixed >>> (30 - fingerprintBits));
    }
  }
  return Int32Array.from(found);
}

/** Returns the functions that have each fingerprint: those of `print` are in `owners` from `starts[print]` to `starts[print + 1]`. */
function invert(fingerprints) {
  const starts = new Int32Array(2 ** fingerprintBits + 1);
  for (const prints of fingerprints) {
    for (const print of prints) {
      starts[print]++;
    }
  }
  for (let i = 1; i < starts.length; i++) {
    starts[i] += starts[i - 1];
  }
  const owners = new Int32Array(starts.at(-1));
  fingerprints.forEach((prints, owner) => {
    for (const print of prints) {
      owners[--starts[print]] = owner;
    }
  });
  return { starts, owners };
}

/** Returns the indices of the functions, each followed by the one that has most in common with the window so far. */
export function orderByLikeness(bodies) {
  const fingerprints = bodies.map(fingerprintsOf);
  const { starts, owners } = invert(fingerprints);
  const weights = Float64Array.from(fingerprints, (prints) => 1 / (prints.length + 8));
  const timesInWindow = new Int32Array(2 ** fingerprintBits);
  const likeness = new Float64Array(bodies.length);

  /** A function enters the window with a change of 1, and leaves it with -1. */
  function slide(index, change) {
    for (const print of fingerprints[index]) {
      const sharers = starts[print + 1] - starts[print];
      timesInWindow[print] += change;
      if (sharers <= commonest && timesInWindow[print] === Math.max(change, 0)) {
        const gain = change / Math.sqrt(sharers);
        for (let i = starts[print]; i < starts[print + 1]; i++) {
          likeness[owners[i]] += gain * weights[owners[i]];
        }
      }
    }
    return change * bodies[index].length;
  }

  const order = [];
  for (let oldest = 0, filled = 0; order.length < bodies.length; ) {
    let next = 0;
    for (let i = 1; i < likeness.length; i++) {
      next = likeness[i] > likeness[next] ? i : next;
    }
    likeness[next] = -Infinity;
    order.push(next);
    filled += slide(next, 1);
    while (filled > windowSize && oldest < order.length - 1) {
      filled += slide(order[oldest++], -1);
    }
  }
  return order;
}
