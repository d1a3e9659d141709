// One process runs them all, so that the package is installed and compiled once.
import "./node/package.mjs";
import "./node/models.mjs";
import "./node/programs.mjs";
import "./node/custom.mjs";
import "./node/cluster.mjs";
import "./node/vision.mjs";
import "./node/sources.mjs";
