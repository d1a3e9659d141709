// NumPy's files, for the tests to give and to check.
import { Pir } from "../../dist/index.js";

const pir = await Pir.create();

export const tensor = (data, ...shape) => ({ data, shape });
export const npz = (tensors) => pir.writeNPZ(tensors);
export const readNPZ = (bytes) => pir.readNPZ(bytes);

/** An .npz stores its .npy files as they are. */
export function npy(x) {
  const archive = Buffer.from(npz({ x }));
  const start = archive.indexOf("NUMPY") - 1;
  return archive.subarray(start, archive.indexOf("\n", start + 10) + 1 + x.data.byteLength);
}
