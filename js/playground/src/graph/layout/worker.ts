import { expose } from "comlink";
import { compose } from "./compose.ts";

expose(compose);
